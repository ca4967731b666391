"""Facts about the Python ecosystem that hold whichever package is under test."""

import sys
from collections.abc import Mapping

STANDARD_MODULES = sys.stdlib_module_names | frozenset(
    """
    __future__ __main__ aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression cPickle crypt
    cStringIO ConfigParser distutils dummy_threading formatter httplib imghdr imp lib2to3 macpath mailcap msilib nis
    nntplib ossaudiodev parser pipes Queue smtpd sndhdr spwd StringIO sunau symbol telnetlib Tkinter urllib2 urlparse uu
    xdrlib __builtin__
    """.split()
)

DISTRIBUTIONS = {
    "absl": "absl-py",
    "attr": "attrs",
    "Bio": "biopython",
    "bs4": "beautifulsoup4",
    "cairo": "pycairo",
    "Crypto": "pycryptodome",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "faiss": "faiss-cpu",
    "fitz": "pymupdf",
    "git": "gitpython",
    "github": "pygithub",
    "google.protobuf": "protobuf",
    "grpc": "grpcio",
    "haiku": "dm-haiku",
    "imblearn": "imbalanced-learn",
    "jwt": "pyjwt",
    "mpl_toolkits": "matplotlib",
    "MySQLdb": "mysqlclient",
    "nacl": "pynacl",
    "OpenSSL": "pyopenssl",
    "PIL": "pillow",
    "pkg_resources": "setuptools",
    "pptx": "python-pptx",
    "psycopg2": "psycopg2-binary",
    "pylab": "matplotlib",
    "_pytest": "pytest",
    "pywt": "pywavelets",
    "rest_framework": "djangorestframework",
    "ruamel": "ruamel.yaml",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "skopt": "scikit-optimize",
    "sonnet": "dm-sonnet",
    "tree": "dm-tree",
    "umap": "umap-learn",
    "yaml": "pyyaml",
    "zmq": "pyzmq",
}
"""Import names that differ from the name of their distribution."""

SCRIPTS = {"httpie": ("http", "https"), "pip-tools": ("pip-compile", "pip-sync"), "pytest": ("py.test",)}
"""Console scripts that are not named after their distribution."""

LOCAL_MODULES = frozenset(
    """
    app apps bar common config configs conf constants core data dataloader dataset example foo helper helpers layers lib
    loss losses main metrics model models module modules net network package pkg preprocess preprocessing project repro
    scripts settings src test tests tools train util utils
    """.split()
)
"""Names that reporters give their own modules. A distribution with such a name is unrelated, and is not installed."""

_ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "tf": "tensorflow",
    "plt": "matplotlib.pyplot",
    "mpl": "matplotlib",
    "sns": "seaborn",
    "so": "seaborn.objects",
    "jnp": "jax.numpy",
    "nx": "networkx",
    "xr": "xarray",
    "pl": "polars",
    "pa": "pyarrow",
    "sa": "sqlalchemy",
    "da": "dask.array",
    "dd": "dask.dataframe",
    "xgb": "xgboost",
    "lgb": "lightgbm",
    "tfp": "tensorflow_probability",
    "tfds": "tensorflow_datasets",
    "mp": "multiprocessing",
}
_MODULES = """
    argparse asyncio collections contextlib copy csv dataclasses decimal enum functools gc inspect io itertools json
    logging math multiprocessing operator os pathlib pickle random re shutil string struct subprocess sys tempfile
    textwrap threading time timeit traceback typing unittest uuid warnings weakref
    numpy pandas scipy tensorflow keras torch jax sklearn sympy matplotlib pytest h5py xarray networkx
"""
_MEMBERS = {
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "dataclasses": "dataclass",
    "datetime": "timedelta timezone",
    "decimal": "Decimal",
    "enum": "Enum IntEnum",
    "fractions": "Fraction",
    "functools": "partial reduce wraps",
    "io": "BytesIO StringIO",
    "pathlib": "Path",
    "pprint": "pprint",
}
IMPORTS = (
    {alias: f"import {module} as {alias}" for alias, module in _ALIASES.items()}
    | {module: f"import {module}" for module in _MODULES.split()}
    | {name: f"from {module} import {name}" for module, names in _MEMBERS.items() for name in names.split()}
)
"""The usual import statement for a name, such as `import numpy as np` for `np`."""

WELL_KNOWN = frozenset(
    """
    astroid cython dask django docutils flask flax h5py jax jaxlib jinja2 joblib keras markupsafe matplotlib ml-dtypes
    networkx numba numexpr numpy openpyxl pandas pillow protobuf pyarrow pydantic pytest scikit-learn scipy seaborn
    setuptools sqlalchemy sympy tensorflow tf-keras torch torchvision transformers urllib3 werkzeug wrapt xarray xgboost
    """.split()
)
"""Distributions whose name, in a sentence, means nothing else."""

NOT_DISTRIBUTIONS = frozenset(
    """
    android bazel centos clang cmake commit compiler conda cpython cuda cudnn darwin debian driver fedora gcc glibc ios
    java kernel linux llvm machine macos mac macosx nccl node nvidia os os-release osx pip python python3 release rocm
    sqlite system ubuntu version versions win windows xcode gpu cpu tensorrt anaconda msvc
    """.split()
)
"""Things that have a version in a report, and cannot be pinned."""


def module_behind(name: str, imports: Mapping[str, str] = IMPORTS) -> str:
    """The module that a name comes from, by `imports` or else by convention: `numpy` for both `np` and `numpy`."""
    return (imports.get(name) or IMPORTS.get(name) or f"import {name}").split()[1]
