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
    - {versions: ">=0.4.26", extras: [cuda12], together: [jax-cuda12-plugin, jax-cuda12-pjrt]}
  compiler: [cuda-nvcc-tools=12, cuda-nvvm-impl]
  probe: |
    import jax
    found = jax.default_backend() == "gpu" and bool(jax.jit(jax.numpy.tan)(jax.numpy.ones(4)).sum() > 0)
