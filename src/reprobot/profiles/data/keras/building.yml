repository: https://github.com/keras-team/keras
nightly: {distribution: keras-nightly}
backends:
  tensorflow:
    variables: {KERAS_BACKEND: tensorflow}
    companions:
      - {versions: "<2.4", requirements: ["tensorflow<2"]}
      - {versions: "<2.5", requirements: ["tensorflow>=2.2,<2.5"]}
      - {versions: "<3", requirements: ["tensorflow~={series}.0"]}
      - requirements: ["tensorflow>=2.15"]
  jax:
    variables: {KERAS_BACKEND: jax}
    companions:
      - {versions: ">=3", requirements: [jax, jaxlib]}
  torch:
    variables: {KERAS_BACKEND: torch}
    companions:
      - {versions: ">=3", requirements: [torch]}
  numpy:
    variables: {KERAS_BACKEND: numpy}
    companions:
      - {versions: ">=3", requirements: [jax, jaxlib]}
