repository: https://github.com/pytorch/pytorch
nightly: {index: "https://download.pytorch.org/whl/nightly/cpu"}
revision: torch.version.git_version
source-only: [future]
# torch warns at import without numpy, which it does not ask for.
companions:
  - requirements: [numpy]
gpu:
  probe: |
    import torch
    found = torch.cuda.is_available()
