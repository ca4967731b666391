title: scikit-learn
modules: [sklearn]
aliases: [scikit]
imports:
  cluster: from sklearn import cluster
  datasets: from sklearn import datasets
  decomposition: from sklearn import decomposition
  ensemble: from sklearn import ensemble
  linear_model: from sklearn import linear_model
  metrics: from sklearn import metrics
  model_selection: from sklearn import model_selection
  neighbors: from sklearn import neighbors
  preprocessing: from sklearn import preprocessing
  svm: from sklearn import svm
  tree: from sklearn import tree
names:
  sklearn.base: >-
    BaseEstimator BiclusterMixin ClassNamePrefixFeaturesOutMixin ClassifierMixin ClusterMixin DensityMixin
    MetaEstimatorMixin MultiOutputMixin OneToOneFeatureMixin OutlierMixin RegressorMixin TransformerMixin clone
  sklearn.pipeline: FeatureUnion Pipeline make_pipeline make_union
  sklearn.compose: ColumnTransformer TransformedTargetRegressor make_column_selector make_column_transformer
  sklearn.datasets: >-
    load_breast_cancer load_diabetes load_digits load_files load_iris load_linnerud load_sample_image
    load_sample_images load_svmlight_file load_svmlight_files load_wine make_biclusters make_blobs make_checkerboard
    make_circles make_classification make_friedman1 make_friedman2 make_friedman3 make_gaussian_quantiles
    make_hastie_10_2 make_low_rank_matrix make_moons make_multilabel_classification make_regression make_s_curve
    make_sparse_coded_signal make_sparse_spd_matrix make_sparse_uncorrelated make_spd_matrix make_swiss_roll
  sklearn.model_selection: >-
    BaseCrossValidator BaseShuffleSplit FixedThresholdClassifier GridSearchCV GroupKFold GroupShuffleSplit KFold
    LeaveOneGroupOut LeaveOneOut LeavePGroupsOut LeavePOut ParameterGrid ParameterSampler PredefinedSplit
    RandomizedSearchCV RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold
    StratifiedShuffleSplit TimeSeriesSplit TunedThresholdClassifierCV cross_val_predict cross_val_score cross_validate
    learning_curve permutation_test_score train_test_split validation_curve
  sklearn.preprocessing: >-
    Binarizer FunctionTransformer KBinsDiscretizer KernelCenterer LabelBinarizer LabelEncoder MaxAbsScaler
    MinMaxScaler MultiLabelBinarizer Normalizer OneHotEncoder OrdinalEncoder PolynomialFeatures PowerTransformer
    QuantileTransformer RobustScaler SplineTransformer StandardScaler TargetEncoder
  sklearn.metrics: >-
    DistanceMetric accuracy_score adjusted_mutual_info_score adjusted_rand_score average_precision_score
    balanced_accuracy_score brier_score_loss calinski_harabasz_score classification_report cohen_kappa_score
    completeness_score confusion_matrix confusion_matrix_at_thresholds consensus_score coverage_error
    d2_absolute_error_score d2_brier_score d2_log_loss_score d2_pinball_score d2_tweedie_score davies_bouldin_score
    dcg_score det_curve explained_variance_score f1_score fbeta_score fowlkes_mallows_score hamming_loss hinge_loss
    homogeneity_score jaccard_score label_ranking_average_precision_score label_ranking_loss log_loss make_scorer
    max_error mean_absolute_error mean_absolute_percentage_error mean_pinball_loss mean_squared_error
    mean_squared_log_error median_absolute_error mutual_info_score ndcg_score normalized_mutual_info_score
    precision_recall_curve precision_score r2_score rand_score recall_score roc_auc_score roc_curve
    root_mean_squared_error root_mean_squared_log_error silhouette_score top_k_accuracy_score v_measure_score
    zero_one_loss
  sklearn.linear_model: >-
    ARDRegression BayesianRidge ElasticNet ElasticNetCV GammaRegressor HuberRegressor Lars LarsCV Lasso LassoCV
    LassoLars LassoLarsCV LassoLarsIC LinearRegression LogisticRegression LogisticRegressionCV MultiTaskElasticNet
    MultiTaskElasticNetCV MultiTaskLasso MultiTaskLassoCV OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV
    PassiveAggressiveClassifier PassiveAggressiveRegressor Perceptron PoissonRegressor QuantileRegressor
    RANSACRegressor Ridge RidgeCV RidgeClassifier RidgeClassifierCV SGDClassifier SGDOneClassSVM SGDRegressor
    TheilSenRegressor TweedieRegressor
  sklearn.ensemble: >-
    AdaBoostClassifier AdaBoostRegressor BaggingClassifier BaggingRegressor BaseEnsemble ExtraTreesClassifier
    ExtraTreesRegressor GradientBoostingClassifier GradientBoostingRegressor HistGradientBoostingClassifier
    HistGradientBoostingRegressor IsolationForest RandomForestClassifier RandomForestRegressor RandomTreesEmbedding
    StackingClassifier StackingRegressor VotingClassifier VotingRegressor
  sklearn.tree: >-
    BaseDecisionTree DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor
  sklearn.svm: LinearSVC LinearSVR NuSVC NuSVR OneClassSVM SVC SVR
  sklearn.neighbors: >-
    BallTree KDTree KNeighborsClassifier KNeighborsRegressor KNeighborsTransformer KernelDensity LocalOutlierFactor
    NearestCentroid NearestNeighbors NeighborhoodComponentsAnalysis RadiusNeighborsClassifier RadiusNeighborsRegressor
    RadiusNeighborsTransformer
  sklearn.cluster: >-
    AffinityPropagation AgglomerativeClustering Birch BisectingKMeans DBSCAN FeatureAgglomeration HDBSCAN KMeans
    MeanShift MiniBatchKMeans OPTICS SpectralBiclustering SpectralClustering SpectralCoclustering
  sklearn.decomposition: >-
    DictionaryLearning FactorAnalysis FastICA IncrementalPCA KernelPCA LatentDirichletAllocation
    MiniBatchDictionaryLearning MiniBatchNMF MiniBatchSparsePCA NMF PCA SparseCoder SparsePCA TruncatedSVD
  sklearn.calibration: CalibratedClassifierCV calibration_curve
  sklearn.discriminant_analysis: LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis
  sklearn.dummy: DummyClassifier DummyRegressor
  sklearn.feature_selection: >-
    GenericUnivariateSelect RFE RFECV SelectFdr SelectFpr SelectFromModel SelectFwe SelectKBest SelectPercentile
    SelectorMixin SequentialFeatureSelector VarianceThreshold
  sklearn.feature_extraction.text: CountVectorizer HashingVectorizer TfidfTransformer TfidfVectorizer
  sklearn.gaussian_process: GaussianProcessClassifier GaussianProcessRegressor
  sklearn.impute: KNNImputer MissingIndicator SimpleImputer
  sklearn.manifold: ClassicalMDS Isomap LocallyLinearEmbedding MDS SpectralEmbedding TSNE
  sklearn.mixture: BayesianGaussianMixture GaussianMixture
  sklearn.multiclass: OneVsOneClassifier OneVsRestClassifier OutputCodeClassifier
  sklearn.multioutput: ClassifierChain MultiOutputClassifier MultiOutputRegressor RegressorChain
  sklearn.naive_bayes: BernoulliNB CategoricalNB ComplementNB GaussianNB MultinomialNB
  sklearn.neural_network: BernoulliRBM MLPClassifier MLPRegressor
