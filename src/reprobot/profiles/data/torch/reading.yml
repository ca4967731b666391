title: PyTorch
modules: [torch]
provides: [functorch, torchgen]
scripts: [torchrun]
imports:
  F: import torch.nn.functional as F
  dist: import torch.distributed as dist
  nn: from torch import nn
  optim: from torch import optim
names:
  torch: Tensor
  torch.utils.data: DataLoader Dataset TensorDataset
noise:
  - Failed to initialize NumPy
