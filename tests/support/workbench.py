"""Short ways to resolve, install and run. Each call starts afresh on the same cache, as a new run would."""

from reprobot.catalog.catalog import Catalog
from reprobot.environment.environments import Environments
from reprobot.environment.model import Environment, Lock, Recipe
from reprobot.profiles import load_profile
from reprobot.report.model import Program, Step
from reprobot.sandbox.model import Limits


class Workbench:
    def __init__(self, cache, sandbox, package="demo"):
        self.cache = cache
        self.sandbox = sandbox
        self.package = package
        self.building = {}
        self.allowed = None

    @property
    def profile(self):
        return load_profile(self.package, {"building": self.building})

    def environments(self):
        return Environments(self.cache, Catalog(self.cache), self.sandbox, self.profile, self.allowed)

    def build(self, version, name=None):
        releases = Catalog(self.cache).releases(name or self.package)
        return next(build for build in releases if build.version == version)

    def recipe(self, build="1.0", python="3.11", **fields):
        return Recipe(self.build(build) if isinstance(build, str) else build, python, **fields)

    def resolve(self, *build, **fields):
        return self.environments().resolve(self.recipe(*build, **fields))

    def lock(self, *build, **fields):
        lock = self.resolve(*build, **fields)
        assert isinstance(lock, Lock), lock
        return lock

    def packages(self, *build, **fields):
        return {name: version for name, version in self.lock(*build, **fields).packages.items() if name != "setuptools"}

    def use(self, *build, **fields):
        """The environment or why there is none. It is no longer held."""
        with self.environments().use(self.lock(*build, **fields)) as environment:
            return environment

    def run(self, program, *build, **fields):
        environments = self.environments()
        with environments.use(self.lock(*build, **fields)) as environment:
            assert isinstance(environment, Environment), environment
            return environments.run(environment, program, Limits())

    def output(self, code, *build, **fields):
        run = self.run(Program((Step("python", code),)), *build, **fields)
        assert run.succeeded, run
        return run.steps[0].stdout.strip()
