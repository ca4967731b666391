const search = document.getElementById("search");
const reports = [...document.querySelectorAll("article")].map((report) => ({
  text: report.textContent.toLowerCase(),
  parts: [report, document.getElementById(`chart-${report.id}`)].filter(Boolean),
}));
search.hidden = false;
search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const { text, parts } of reports) {
    const isLeftOut = !words.every((word) => text.includes(word));
    parts.forEach((part) => (part.hidden = isLeftOut));
  }
});
