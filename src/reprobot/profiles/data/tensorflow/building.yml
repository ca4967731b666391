repository: https://github.com/tensorflow/tensorflow
nightly: {distribution: tf-nightly, light: tf-nightly-cpu}
light: tensorflow-cpu
revision: tensorflow.__git_version__
source-only: [absl-py, clang, gast, jax, opt-einsum, termcolor, wrapt]
# C++ headers and sources, which only a compiler reads.
omit:
  - tensorflow/include/
  - tensorflow/xla_aot_runtime_src/
  - tensorflow_core/include/
  - tensorflow_core/xla_aot_runtime_src/
preload: [tensorflow.keras.layers]
graph-only:
  versions: "<2"
  run-by: [Session(, .eval(, enable_eager_execution(, enable_v2_behavior(, .fit(, .fit_generator(, .predict(, .evaluate(, _on_batch(, .train(]
  error: OpError
gpu:
  cuda:
    - {versions: "<1.13", distribution: tensorflow-gpu, conda: [cudatoolkit=9.0, cudnn=7]}
    - {versions: "<2.1", distribution: tensorflow-gpu, conda: [cudatoolkit=10.0, cudnn=7]}
    - {versions: "<2.4", conda: [cudatoolkit=10.1, cudnn=7]}
    # conda-forge's cudatoolkit has no ptxas.
    - {versions: "<2.5", conda: [cudatoolkit=11.0, cudnn=8], requirements: [nvidia-cuda-nvcc-cu11==11.8.89]}
    - {versions: "<2.12", conda: [cudatoolkit=11.2, cudnn=8], requirements: [nvidia-cuda-nvcc-cu11==11.8.89]}
    - {versions: "<2.15", conda: [cudatoolkit=11.8, cudnn=8], requirements: [nvidia-cuda-nvcc-cu11==11.8.89]}
    # Its and-cuda extra asks for TensorRT, which has no wheel.
    - versions: "==2.15.0"
      requirements:
        - nvidia-cublas-cu12==12.2.5.6
        - nvidia-cuda-cupti-cu12==12.2.142
        - nvidia-cuda-nvcc-cu12==12.2.140
        - nvidia-cuda-nvrtc-cu12==12.2.140
        - nvidia-cuda-runtime-cu12==12.2.140
        - nvidia-cudnn-cu12==8.9.4.25
        - nvidia-cufft-cu12==11.0.8.103
        - nvidia-curand-cu12==10.3.3.141
        - nvidia-cusolver-cu12==11.5.2.141
        - nvidia-cusparse-cu12==12.1.2.141
        - nvidia-nccl-cu12==2.16.5
        - nvidia-nvjitlink-cu12==12.2.140
    - extras: [and-cuda]
  compiler: [cuda-nvcc-tools=12, cuda-nvvm-impl]
  libraries: |
    from tensorflow.python.platform import build_info as built
    if not hasattr(built, "build_info"):
        cuda, cudnn = built.cuda_version_number, built.cudnn_version_number
    elif "cuda_version" in built.build_info:
        cuda, cudnn = built.build_info["cuda_version"], built.build_info["cudnn_version"]
    else:
        # Newer releases tell only through what they require.
        import importlib.metadata, re
        own = [each for each in importlib.metadata.distributions() if each.name in ("tensorflow", "tf_nightly", "tf-nightly")]
        cuda, cudnn = re.search(r"nvidia-cudnn-cu(\d+)\S*?[>=]=(\d+)", " ".join(own[0].requires)).groups()
    major = int(cuda.split(".")[0])
    runtime = cuda if major < 11 else "11.0" if major == 11 else str(major)
    libraries = ["libcudart.so." + runtime, "libcudnn.so." + str(cudnn).split(".")[0]]
  probe: |
    from tensorflow.python.client import device_lib
    found = any(device.device_type == "GPU" for device in device_lib.list_local_devices())
    if found:
        import tensorflow as tf
        series = tuple(int(part) for part in tf.__version__.split(".")[:2])
        compute = lambda values: tf.reduce_sum(tf.matmul(tf.tan(values), values))
        with tf.device("/GPU:0"):
            if series >= (2, 5):
                # XLA needs ptxas, and libdevice for `tan`.
                result = tf.function(compute, jit_compile=True)(tf.ones((4, 4))).numpy()
            elif series >= (2, 0):
                result = compute(tf.ones((4, 4))).numpy()
            else:
                result = tf.Session().run(compute(tf.ones((4, 4))))
        found = result > 0
