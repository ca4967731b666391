title: Matplotlib
modules: [matplotlib]
aliases: [mpl]
provides: [mpl_toolkits, pylab]
names:
  matplotlib.colors: ListedColormap LogNorm Normalize
  matplotlib.figure: Figure
  matplotlib.patches: Circle Rectangle
  matplotlib.pyplot: subplots
