"""The Action's three stages (plan, run, publish), and what passes between them."""
