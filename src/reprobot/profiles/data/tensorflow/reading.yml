title: TensorFlow
modules: [tensorflow]
aliases: [tf, tensorflow-cpu, tensorflow-gpu, tensorflow-macos, tensorflow-intel, tensorflow-core, tf-nightly,
  tf-nightly-cpu, tf-nightly-gpu, tf-nightly-2.0-preview, tf-nightly-gpu-2.0-preview]
provides: [tensorflow_estimator]
scripts: [saved_model_cli, tflite_convert, toco, tf_upgrade_v2, import_pb_to_tensorboard]
imports:
  K: from tensorflow.keras import backend as K
  keras: from tensorflow import keras
  layers: from tensorflow.keras import layers
  losses: from tensorflow.keras import losses
  models: from tensorflow.keras import models
  optimizers: from tensorflow.keras import optimizers
  regularizers: from tensorflow.keras import regularizers
names:
  tensorflow.keras: Input Model Sequential
  tensorflow.keras.layers: >-
    Activation Add AveragePooling2D BatchNormalization Bidirectional Concatenate Conv1D Conv2D Conv2DTranspose Conv3D
    Dense Dropout Embedding Flatten GRU GlobalAveragePooling1D GlobalAveragePooling2D InputLayer LSTM Lambda Layer
    LayerNormalization LeakyReLU Masking MaxPool2D MaxPooling1D MaxPooling2D MultiHeadAttention ReLU Reshape SimpleRNN
    Softmax TimeDistributed UpSampling2D
  tensorflow.keras.models: load_model clone_model
  tensorflow.keras.optimizers: Adam RMSprop SGD
  tensorflow.keras.callbacks: Callback EarlyStopping ModelCheckpoint
noise:
  - This TensorFlow binary is optimized
  - To enable the following instructions
  - To enable them in other operations
  - Your CPU supports instructions
  - oneDNN custom operations are on
  - TF-TRT Warning
  - Unable to register cu
  - All log messages before absl
  - computation placer already registered
  - successful NUMA node read
  - Could not load dynamic library
  - Could not find cuda drivers
  - Ignore above cudart dlerror
  - Cannot dlopen some
  - Skipping registering GPU devices
  - failed call to cuInit
