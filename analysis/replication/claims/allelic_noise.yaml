# Kim et al. 2015; `Claim` explains the keys.

grun_cells_kept:
  source: Kim et al., Results
  claim: Cells of Grün et al. that pass the quality filter (number)
  published: 131 (38 + 37 + 38 + 18)
  accept: [131, 131]
  needs: subset
grun_cells_pou5f1:
  source: Kim et al., Fig. 2
  claim: Of those, cells that also pass the Pou5f1 filter (number)
  published: 118 (74 + 44)
  accept: [118, 118]
  needs: subset
eta_ratio:
  source: Kim et al., Note 4
  claim: E[η] differs between batches (largest over smallest, which needs no spike amount)
  published: 2.04 (0.0177 to 0.0361)
  accept: [1.94, 2.14]
  needs: subset
  recovery: 0.2
batch_clustering_before:
  source: Kim et al., Supplementary Fig. 2a
  claim: On raw spike counts, cells cluster by batch (agreement of two clusters with batch; 0.5 is chance)
  published: by batch first
  accept: [0.7, null]
  needs: subset
batch_clustering_after:
  source: Kim et al., Supplementary Fig. 2b
  claim: After division by E[η] they no longer do (the same agreement)
  published: batch effects removed
  accept: [null, 0.65]
  needs: subset
  recovery: 0.15
umi_spike_variance:
  source: Kim et al., Note 5
  claim: The model predicts the variance of UMI spikes (worst median fold error among ranges of input)
  published: across the whole dynamic range
  accept: [null, 1.5]
  recovery: 0.5
read_spike_variance:
  source: Kim et al., Note 5
  claim: The model predicts the variance of C1 read-count spikes (worst median fold error among ranges of input)
  published: across the whole dynamic range
  accept: [null, 1.5]
biological_share_low:
  source: Kim et al., Results
  claim: Biological share of variance in the lowest fifth of genes by expression (%)
  published: 11.9
  accept: [8.9, 14.9]
  needs: original  # a table that lacks the lowest genes has another lowest fifth
  recovery: 10
biological_share_high:
  source: Kim et al., Results
  claim: Biological share of variance in the highest fifth of genes by expression (%)
  published: 55.4
  accept: [50.4, 60.4]
  needs: subset
  recovery: 10
smfish_agreement_2i:
  source: Kim et al., Fig. 2a
  claim: Biological CV agrees with smFISH in 2i (median absolute relative difference)
  published: excellent concordance
  accept: [null, 0.25]
  needs: subset
  recovery: 0.25
smfish_agreement_serum:
  source: Kim et al., Supplementary Fig. 7
  claim: Biological CV agrees with smFISH in serum (median absolute relative difference)
  published: excellent concordance
  accept: [null, 0.25]
  needs: subset
  recovery: 0.25
beats_model_ii:
  source: Kim et al., Fig. 2b
  claim: For four low genes the decomposition is nearer smFISH than model II, as reconstructed here (P)
  published: 0.0166
  accept: [null, 0.05]
  needs: subset
beats_model_iii:
  source: Kim et al., Fig. 2b
  claim: For four low genes the decomposition is nearer smFISH than model III, as reconstructed here (P)
  published: 0.0385
  accept: [null, 0.05]
  needs: subset
low_expression_allelic_ratio:
  source: Kim et al., Fig. 3c
  claim: Technical noise alone makes balanced genes under one molecule a cell look monoallelic (mean allelic ratio)
  published: 0.9 to 1
  accept: [0.9, 1]
high_expression_allelic_ratio:
  source: Kim et al., Fig. 3c
  claim: Under technical noise the allelic ratio stays above its true 0.5 at 1,000 molecules a cell
  published: does not converge to 0.5
  accept: [0.53, null]
low_expression_technical_share:
  source: Kim et al., Supplementary Fig. 11a
  claim: Technical share of variance in genes under one molecule a cell (%)
  published: 40 to 100
  accept: [40, 100]
monoallelic_snps:
  source: Kim et al., Supplementary Fig. 11d
  claim: Expressed SNPs with an allelic ratio above 0.95 in at least one cell (%)
  published: 99.4
  accept: [95, 100]
monoallelic_snps_technical:
  source: Kim et al., Supplementary Fig. 11d
  claim: The same for balanced alleles simulated with technical noise (%)
  published: 47.2
  accept: [37.2, 57.2]
  needs: original
monoallelic_snps_biological:
  source: Kim et al., Supplementary Fig. 11d
  claim: The same for balanced alleles simulated with technical and biological noise (%)
  published: 69.1
  accept: [59.1, 79.1]
  needs: original
stochastic_ase_share:
  source: Kim et al., Fig. 5a
  claim: Genes with stochastic allele-specific expression beyond technical noise (%)
  published: 17.8
  accept: [14.8, 20.8]
  needs: original
  recovery: 5
stochastic_monoallelic_share:
  source: Kim et al., Fig. 5a
  claim: Of the genes with a mean allelic ratio above 0.95, those beyond technical noise (%)
  published: 6.4 (427 of 6,705)
  accept: [4.4, 8.4]
  needs: original
  recovery: 5
monoallelic_mostly_technical:
  source: Kim et al., Fig. 5a
  claim: Most apparent monoallelic expression is explained by technical noise (% of such genes not called)
  published: 93.6
  accept: [50, null]
simulation_matches_ratios:
  source: Kim et al., Fig. 5b
  claim: Technical plus biological simulation matches the observed allelic ratios (median absolute difference over bins)
  published: good agreement except at high expression
  accept: [null, 0.05]
simulation_matches_variability:
  source: Kim et al., Supplementary Fig. 10
  claim: Simulated cells have the variability of real ones (correlation of log variance over features)
  published: simulated data reflect the real data
  accept: [0.9, null]
published_null_level:
  source: Kim et al., Fig. 4
  claim: The published test holds its level (% of equal-input spike pairs on C1 reads with P < 0.001)
  published: 0.1, by construction
  accept: [null, 1]
enriched_gene_sets:
  source: Kim et al., Note 8
  claim: Gene sets enriched among the genes with stochastic monoallelic expression (number)
  published: 0
  accept: [0, 0]
  needs: original
  recovery: 0
correlated_alleles:
  source: Kim et al., Note 9
  claim: The two alleles are correlated across cells more often than chance predicts (% of features with P < 0.05)
  published: more often than chance
  accept: [10, null]
