repository: https://github.com/pytorch/pytorch
nightly: {index: "https://download.pytorch.org/whl/nightly/cpu"}
cpu-builds:
  index: https://download.pytorch.org/whl/cpu
  together: [torchvision, torchaudio]
  gpu-only: ["nvidia-*", "cuda-*", triton]
revision: torch.version.git_version
source-only: [future]
# torch warns at import without numpy, which it does not ask for.
companions:
  - requirements: [numpy]
gpu:
  probe: |
    import torch
    found = torch.cuda.is_available()
    if found:
        values = torch.ones(4, 4, device="cuda")
        found = (values.sin() @ values).sum().item() > 0
  compiler-probe: |
    import torch
    assert torch.compile(lambda values: values.sin() + 1)(torch.ones(4, device="cuda")).sum().item() > 0
