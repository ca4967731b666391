repository: https://github.com/numpy/numpy
nightly: {index: "https://pypi.anaconda.org/scientific-python-nightly-wheels/simple"}
revision: numpy.version.git_revision
