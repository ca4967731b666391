repository: https://github.com/jax-ml/jax
nightly:
  index: https://us-python.pkg.dev/ml-oss-artifacts-published/jax/simple
  together: [jaxlib]
revision: jax.version._git_hash
preload: [jax.numpy]
companions:
  - requirements: ["jaxlib<={version}"]
gpu:
  cuda:
    - {versions: ">=0.4.26", extras: [cuda12]}
  probe: |
    import jax
    found = jax.default_backend() == "gpu"
