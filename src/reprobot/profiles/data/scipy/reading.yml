title: SciPy
modules: [scipy]
imports:
  fft: from scipy import fft
  integrate: from scipy import integrate
  interpolate: from scipy import interpolate
  linalg: from scipy import linalg
  ndimage: from scipy import ndimage
  optimize: from scipy import optimize
  signal: from scipy import signal
  sp: import scipy as sp
  sparse: from scipy import sparse
  spatial: from scipy import spatial
  special: from scipy import special
  stats: from scipy import stats
names:
  scipy.fft: dct
  scipy.integrate: odeint quad solve_ivp
  scipy.interpolate: CubicSpline RegularGridInterpolator griddata interp1d
  scipy.linalg: expm
  scipy.ndimage: gaussian_filter
  scipy.optimize: curve_fit least_squares linprog minimize
  scipy.signal: butter find_peaks
  scipy.sparse: coo_array coo_matrix csc_array csc_matrix csr_array csr_matrix lil_matrix
  scipy.spatial: ConvexHull Delaunay KDTree
  scipy.spatial.transform: Rotation
  scipy.special: logsumexp
  scipy.stats: gaussian_kde pearsonr spearmanr ttest_ind
