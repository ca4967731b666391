title: Keras
modules: [keras]
aliases: [keras-nightly]
imports:
  layers: from keras import layers
  losses: from keras import losses
  models: from keras import models
  ops: from keras import ops
  optimizers: from keras import optimizers
  K: from keras import backend as K
names:
  keras: Input Model Sequential
  keras.layers: >-
    Activation Add AveragePooling2D BatchNormalization Bidirectional Concatenate Conv1D Conv2D Conv2DTranspose Conv3D
    Dense Dropout Embedding Flatten GRU GlobalAveragePooling1D GlobalAveragePooling2D InputLayer LSTM Lambda Layer
    LayerNormalization LeakyReLU Masking MaxPool2D MaxPooling1D MaxPooling2D MultiHeadAttention ReLU Reshape SimpleRNN
    Softmax TimeDistributed UpSampling2D
  keras.models: load_model clone_model
  keras.optimizers: Adam RMSprop SGD
  keras.callbacks: Callback EarlyStopping ModelCheckpoint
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
