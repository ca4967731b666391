title: JAX
modules: [jax]
provides: [jaxlib]
imports:
  lax: from jax import lax
  pl: from jax.experimental import pallas as pl
  jr: import jax.random as jr
names:
  jax: grad hessian jacfwd jacrev jit jvp pmap value_and_grad vjp vmap
  jax.sharding: Mesh NamedSharding PartitionSpec
noise:
  - No GPU/TPU found
  - An NVIDIA GPU may be present
