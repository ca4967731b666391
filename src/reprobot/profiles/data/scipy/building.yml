repository: https://github.com/scipy/scipy
nightly: {index: "https://pypi.anaconda.org/scientific-python-nightly-wheels/simple"}
revision: scipy.version.git_revision
