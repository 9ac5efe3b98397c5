# Gorin & Pachter 2023; `Claim` explains the keys. Slopes are of log10 values on log10 gene length.

unspliced_length_correlation:
  source: Gorin & Pachter, Fig. 1a
  claim: Mean unspliced count rises with gene length (Spearman correlation over all detected genes)
  published: strongly correlated
  accept: [0.3, null]
  recovery: 0.1
spliced_length_correlation:
  source: Gorin & Pachter, Fig. 1a
  claim: Mean spliced count does not depend on gene length (Spearman correlation over all detected genes)
  published: no apparent dependence in some data sets
  accept: [-0.2, 0.2]
  recovery: 0.1
noise_free_slope_b:
  source: Gorin & Pachter, Fig. 1b
  claim: Without technical noise, fitted burst size rises with gene length (slope)
  published: positive, about +0.37 in the authors' plots
  accept: [0.15, null]
noise_free_slope_beta:
  source: Gorin & Pachter, Fig. 1b
  claim: Without technical noise, fitted splicing rate falls with gene length (slope)
  published: negative, about −0.24 in the authors' plots
  accept: [null, -0.1]
noise_free_slope_gamma:
  source: Gorin & Pachter, Fig. 1b
  claim: Without technical noise, fitted degradation rate rises with gene length (slope)
  published: positive, about +0.57 in the authors' plots
  accept: [0.15, null]
length_free_slope_b:
  source: Gorin & Pachter, section S2
  claim: With length-free Poisson capture, fitted burst size still rises with gene length (slope)
  published: positive, about +0.52 in the authors' plots
  accept: [0.15, null]
length_free_slope_gamma:
  source: Gorin & Pachter, section S2
  claim: With length-free Poisson capture, fitted degradation rate still rises with gene length (slope)
  published: positive, about +0.85 in the authors' plots
  accept: [0.15, null]
length_biased_slope_b:
  source: Gorin & Pachter, Fig. 2b
  claim: With length-biased capture, burst size does not depend on gene length (slope)
  published: no systematic dependence (the authors' own plots show about −0.44)
  accept: [-0.15, 0.15]
  recovery: 0.15
length_biased_slope_beta:
  source: Gorin & Pachter, Fig. 2b
  claim: With length-biased capture, splicing rate does not depend on gene length (slope)
  published: no systematic dependence
  accept: [-0.15, 0.15]
  recovery: 0.15
length_biased_slope_gamma:
  source: Gorin & Pachter, Fig. 2b
  claim: With length-biased capture, degradation rate does not depend on gene length (slope)
  published: no systematic dependence
  accept: [-0.15, 0.15]
  recovery: 0.15
optimum_c_u:
  source: Gorin & Pachter, Fig. 2c
  claim: Optimal log10 C_u of 10x v3 data
  published: −5.87 ± 0.40
  accept: [-6.27, -5.47]
  recovery: 0.32
optimum_lambda_s:
  source: Gorin & Pachter, Fig. 2c
  claim: Optimal log10 λ_s of 10x v3 data
  published: −0.56 ± 0.32
  accept: [-0.88, -0.24]
  recovery: 0.25
optima_in_box:
  source: Gorin & Pachter, Fig. 2c
  claim: Share of v3 optima inside the published box of log10 C_u and log10 λ_s
  published: all
  accept: [1, 1]
  needs: subset
showcase_optimum:
  source: Gorin & Pachter, Fig. 2c
  claim: Distance, in grid steps, of the pbmc_10k_v3 optimum from (-5.79, -0.75)
  published: 0
  accept: [0, 1]
  needs: original
retained_share:
  source: Gorin & Pachter, Fig. 2d
  claim: The model fits the joint histograms (share of fitted genes retained)
  published: 0.74 to 0.99 in the authors' runs
  accept: [0.74, null]
  recovery: 0.15
length_exponent:
  source: Gorin & Pachter, model definition
  claim: Unspliced capture is proportional to gene length (fitted exponent)
  published: 1, by assumption
  accept: [0.8, 1.2]
  recovery: 0.15
poly_a_length_correlation:
  source: Gorin & Pachter, Fig. S2
  claim: The number of poly(A) tracts rises with gene length (Pearson correlation of logs)
  published: strongly correlated
  accept: [0.8, null]
nig_fit:
  source: Gorin & Pachter, Fig. 3a
  claim: Log parameters follow a normal-inverse Gaussian law (largest Kolmogorov-Smirnov distance of the three)
  published: consistently well fit
  accept: [null, 0.08]
technical_replicate_correlation:
  source: Gorin & Pachter, section S7.8
  claim: Technical replicates agree (Pearson correlation of log parameters, mean over parameters)
  published: 0.93 to 0.99
  accept: [0.9, null]
biological_replicate_correlation:
  source: Gorin & Pachter, Fig. 3b
  claim: Biological replicates agree (Pearson correlation of log parameters, mean over parameters)
  published: 0.93 to 0.98
  accept: [0.9, null]
technical_above_biological:
  source: Gorin & Pachter, section S7.8
  claim: Technical replicates agree better than biological ones (difference of mean correlations)
  published: positive, about 0.01
  accept: [0, null]
  needs: original  # a difference this small needs the same genes and like numbers of cells on both sides
v2_mean_ratio:
  source: Gorin & Pachter, Fig. 3c
  claim: v2 chemistry gives lower spliced means than v3 (median log10 ratio)
  published: lower
  accept: [null, -0.05]
  recovery: 0.05
v2_cv2_ratio:
  source: Gorin & Pachter, Fig. 3d
  claim: v2 chemistry gives higher spliced CV² than v3 (median log10 ratio)
  published: higher
  accept: [0.05, null]
  recovery: 0.05
v2_shift_c_u:
  source: Gorin & Pachter, Fig. 3e
  claim: Matched v2 data has a lower log10 C_u than its v3 partner (difference)
  published: −0.16 to −0.63
  accept: [-0.8, -0.05]
  recovery: 0.16
v2_shift_lambda_s:
  source: Gorin & Pachter, Fig. 3e
  claim: Matched v2 data has a lower log10 λ_s than its v3 partner (difference)
  published: −0.25 to −0.38
  accept: [-0.5, -0.05]
  recovery: 0.125
v2_matched_correlation:
  source: Gorin & Pachter, Fig. S34
  claim: After matching, v2 and v3 parameters agree (Pearson correlation, mean over parameters)
  published: 0.78 to 0.95
  accept: [0.75, null]
cell_type_optima:
  source: Gorin & Pachter, Fig. S35
  claim: Cell types share the whole data set's sampling optimum (largest distance in grid steps)
  published: at most 2
  accept: [0, 2]
  recovery: 2
cell_type_concordance:
  source: Gorin & Pachter, Fig. 4a
  claim: Most genes have the same parameters in two cell types (share that is no outlier in any parameter)
  published: all but a small number
  accept: [0.9, null]
  recovery: 0.1
beta_gamma_fold_correlation:
  source: Gorin & Pachter, Fig. 4b
  claim: Cell-type fold changes in splicing and degradation rate covary (Pearson correlation)
  published: 0.86 to 0.94
  accept: [0.8, null]
beta_gamma_above_null:
  source: Gorin & Pachter, Fig. 4b
  claim: That covariation reflects regulation (its correlation minus that of two random halves of one cell type)
  published: read as burst frequency modulation; no null was shown
  accept: [0.1, null]
markers_by_frequency:
  source: Gorin & Pachter, Fig. 4c
  claim: T and B cell markers differ mainly in burst frequency (share with the larger fold change there)
  published: typically
  accept: [0.6, null]
  needs: subset
  recovery: 0.2
constant_mean_genes:
  source: Gorin & Pachter, Fig. 4d
  claim: Genes modulated between glutamatergic and GABAergic neurons at nearly constant spliced mean (number)
  published: 22
  accept: [11, 44]
  needs: original
  recovery: 5
constant_mean_overlap:
  source: Gorin & Pachter, Fig. 4d
  claim: Share of those 22 named genes that are found again
  published: 1
  accept: [0.5, null]
  needs: original
authors_fit_correlation:
  source: Gorin & Pachter, deposited fits
  claim: Our estimates agree with the authors' at the same sampling point (least correlation of the three parameters)
  published: the deposited estimates
  accept: [0.95, null]
  needs: subset
single_start_suffices:
  source: Gorin & Pachter, multi-start control
  claim: One start suffices (share of fits that further starts improve by under 1% in divergence)
  published: a dense diagonal, with exceptions
  accept: [0.95, null]
