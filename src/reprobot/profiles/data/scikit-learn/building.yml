repository: https://github.com/scikit-learn/scikit-learn
nightly: {index: "https://pypi.anaconda.org/scientific-python-nightly-wheels/simple"}
