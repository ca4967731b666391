title: TensorFlow
modules: [tensorflow]
