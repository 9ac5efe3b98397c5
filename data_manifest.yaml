# The data behind the notebooks: `make all DATA=<tier>`. docs/data.md explains every key.
# To run the notebooks on your own data, copy the commented tier at the end of this file.
format_version: 1

smoke: {genes: 24, cell_type_genes: 40, replicated_cell_type_genes: 40, control_genes: 12,
        grid: [6, 7], control_grid: [3, 4], draws: 50, cells: 600}

references:  # for `make counts`
  GRCh38: {url: "https://cf.10xgenomics.com/supp/cell-exp/refdata-gex-GRCh38-2020-A.tar.gz"}
  mm10: {url: "https://cf.10xgenomics.com/supp/cell-exp/refdata-gex-mm10-2020-A.tar.gz"}

hybrids:  # for `make alleles`
  kim:  # The paper gives no accession for its cells: make alleles DATASET=kim ACCESSION=...
    genome: {url: "https://ftp.ensembl.org/pub/release-73/fasta/mus_musculus/dna/Mus_musculus.GRCm38.73.dna.primary_assembly.fa.gz"}
    annotation: {url: "https://ftp.ensembl.org/pub/release-73/gtf/mus_musculus/Mus_musculus.GRCm38.73.gtf.gz"}
    variants:  # the Mouse Genomes Project, version 3; the addresses under mousegenomes/ are inferred
      url:
        - https://ftp.sra.ebi.ac.uk/vol1/analysis/ERZ022/ERZ022025/mgp.v3.snps.rsIDdbSNPv137.vcf.gz
        - https://ftp.ebi.ac.uk/pub/databases/mousegenomes/REL-1303-SNPs_Indels-GRCm38/mgp.v3.snps.rsIDdbSNPv137.vcf.gz
    indels:
      url: https://ftp.ebi.ac.uk/pub/databases/mousegenomes/REL-1303-SNPs_Indels-GRCm38/mgp.v3.indels.rsIDdbSNPv137.vcf.gz
    spike_ins: {url: "https://assets.thermofisher.com/TFS-Assets/LSG/manuals/ERCC92.zip"}
    parents: ["129S1,129S5,129P2", "REF,C57BL6NJ"]  # maternal, paternal
    procedure: published

tiers:
  demo:
    description: Simulated by the project's own models, with the truth known.
    settings: {genes: 600, cell_type_genes: 600, replicated_cell_type_genes: 700, control_genes: 200}
    datasets:
      blood_large_v3: &library
        standing: simulated
        loader: demo.library
        smoke_options: {genes: 200, cells: 450}
        title: blood, large v3 library
        batch: blood
        chemistry: v3
        options: &blood {tissue: blood, types: {T: 0.5, B: 0.25, Mono: 0.25},
                  animal: a, name: large_v3, cells: 4000, at: [-5.8, -0.75]}
      blood_small_v3:
        <<: *library
        title: blood, small v3 library
        batch: blood
        chemistry: v3
        options: {<<: *blood, animal: a, name: small_v3, cells: 1000, at: [-5.65, -0.7]}
      blood_small_v2:
        <<: *library
        title: blood, small v2 library
        batch: blood
        chemistry: v2
        options: {<<: *blood, animal: a, name: small_v2, cells: 1000, at: [-6.1, -1.0]}
      cortex_a:
        <<: *library
        title: cortex A
        batch: cortex
        chemistry: v3
        options: &cortex {tissue: cortex, types: {Glu: 0.6, GABA: 0.4},
                  animal: a, name: a, cells: 1500, at: [-5.95, -0.6]}
      cortex_b:
        <<: *library
        title: cortex B
        batch: cortex
        chemistry: v3
        options: {<<: *cortex, animal: b, name: b, cells: 1500, at: [-6.05, -0.65]}
      cortex_c:
        <<: *library
        title: cortex C
        batch: cortex
        chemistry: v3
        options: {<<: *cortex, animal: c, name: c, cells: 1500, at: [-5.9, -0.55]}
      cortex_d:
        <<: *library
        title: cortex D
        batch: cortex
        chemistry: v3
        options: {<<: *cortex, animal: d, name: d, cells: 1500, at: [-6.0, -0.7]}
      cortex_a_again:
        <<: *library
        title: cortex A, second library
        batch: cortex
        chemistry: v3
        options: {<<: *cortex, animal: a, name: a_again, cells: 1500, at: [-6.0, -0.65]}
      cortex_a_v2:
        <<: *library
        title: cortex A, v2 library
        batch: cortex
        chemistry: v2
        options: {<<: *cortex, animal: a, name: a_v2, cells: 1500, at: [-6.3, -0.9]}
      blood_genes:
        title: blood genes
        standing: simulated
        loader: demo.poly_a
        options: {tissue: blood}
      umi_cells: &umi_cells
        title: stem cells with UMIs
        standing: simulated
        loader: spike_in_demo.umi_study
        smoke_options: {n_genes: 400}
      umi_controls: {<<: *umi_cells, title: pool-and-split controls, options: {controls: true}}
      smfish: {<<: *umi_cells, title: smFISH counts, loader: spike_in_demo.smfish}
      c1_cells: {<<: *umi_cells, title: hybrid cells with full-length reads, loader: spike_in_demo.read_study}
      hybrid_alleles: {<<: *umi_cells, title: alleles of hybrid cells, loader: spike_in_demo.hybrid_study,
                       options: {exclusive: 0.5}}
      hybrid_clones: {title: clones of female hybrid cells, standing: simulated, loader: hybrid_demo.clonal_study}
      hybrid_gene_sets: {title: gene sets, standing: simulated, loader: gene_set_demo.gene_sets,
                         options: {alleles: hybrid_alleles}}
    roles:
      showcase: blood_large_v3
      overview: [blood_large_v3, blood_small_v3, cortex_a]
      control: blood_small_v3
      technical_replicates: [[blood_small_v3, blood_large_v3], [cortex_a, cortex_a_again]]
      biological_replicates: [[cortex_a, cortex_b], [cortex_b, cortex_c], [cortex_c, cortex_d]]
      chemistry_pairs: [[blood_small_v2, blood_large_v3], [cortex_a_v2, cortex_a]]
      cell_types:
        datasets: [blood_large_v3]
        types: [T, B, Mono]
        markers: {T: [T1, T2, T3, T4], B: [B1, B2, B3, B4], Mono: [Mono1, Mono2, Mono3, Mono4]}
      replicated_cell_types:
        datasets: [cortex_a, cortex_b, cortex_c, cortex_d]
        types: [Glu, GABA]
        markers: {Glu: [Glu1, Glu2, Glu3, Glu4], GABA: [GABA1, GABA2, GABA3, GABA4]}
      lineage: {datasets: [blood_large_v3], types: [T, B, Mono]}
      poly_a: blood_genes
      umi_spike_ins: umi_cells
      pool_and_split: umi_controls
      smfish: smfish
      read_spike_ins: c1_cells
      alleles: hybrid_alleles
      snps: hybrid_alleles
      gene_sets: hybrid_gene_sets
      x_inactivation: hybrid_clones

  sample:
    description: Real public subsets, about 50 MB.
    datasets:
      pancreas:
        title: mouse pancreas
        credit: Bastidas-Ponce et al. 2019
        loader: kinetics.r_counts
        files: {workspace: pancreas.rda}
        options: {genes: mouse_genes}
        batch: pancreas
      heart_1k_v3:
        title: heart_1k_v3 (200 genes)
        credit: 10x Genomics
        standing: subset
        files: {counts: heart_1k_v3.sd}
        authors_fit: heart_1k_v3.res
        batch: heart
        chemistry: v3
      neuron_1k_v3:
        title: neuron_1k_v3 (200 genes)
        credit: 10x Genomics
        standing: subset
        files: {counts: neuron_1k_v3.sd}
        authors_fit: neuron_1k_v3.res
        batch: neuron
        chemistry: v3
      allen_B01_gaba:
        title: Allen B01 GABAergic (200 genes)
        credit: Yao et al. 2021
        standing: subset
        files: {counts: allen_B01_gaba.sd}
        authors_fit: allen_B01_gaba.res
        batch: allen_gaba
        chemistry: v3
      allen_C01_gaba:
        title: Allen C01 GABAergic (200 genes)
        credit: Yao et al. 2021
        standing: subset
        files: {counts: allen_C01_gaba.sd}
        authors_fit: allen_C01_gaba.res
        batch: allen_gaba
        chemistry: v3
      allen_B08_glut: &glut
        credit: Yao et al. 2021
        standing: subset
        loader: kinetics.allen
        batch: allen_glut
        chemistry: v3
        title: Allen B08 glutamatergic (80 genes)
        files: {counts: allen_B08_glutamatergic.loom, membership: allen_cluster_membership.csv,
                annotation: allen_cluster_annotation.csv}
        options: {library: B08, level: subclass_label, genes: mouse_genes}
      allen_C01_glut:
        <<: *glut
        title: Allen C01 glutamatergic (80 genes)
        files: {counts: allen_C01_glutamatergic.loom, membership: allen_cluster_membership.csv,
                annotation: allen_cluster_annotation.csv}
        options: {library: C01, level: subclass_label, genes: mouse_genes}
      allen_F08_glut:
        <<: *glut
        title: Allen F08 glutamatergic (80 genes)
        files: {counts: allen_F08_glutamatergic.loom, membership: allen_cluster_membership.csv,
                annotation: allen_cluster_annotation.csv}
        options: {library: F08, level: subclass_label, genes: mouse_genes}
      allen_H12_glut:
        <<: *glut
        title: Allen H12 glutamatergic (80 genes)
        files: {counts: allen_H12_glutamatergic.loom, membership: allen_cluster_membership.csv,
                annotation: allen_cluster_annotation.csv}
        options: {library: H12, level: subclass_label, genes: mouse_genes}
      mouse_genes: &mouse_coordinates
        title: GENCODE mouse genes
        loader: genes.r_coordinates
        files: {workspace: mouse_genes.rda}
      human_genes:
        title: GENCODE human genes
        loader: genes.r_coordinates
        files: {workspace: human_genes.rda}
      human_poly_a:
        title: poly(A) tracts of 1,100 human genes
        credit: Gorin & Pachter, with GENCODE lengths
        standing: subset
        loader: genes.poly_a_table
        files: {table: human_polya_1100.txt}
        options: {genes: human_genes}
      chr9_genes:
        title: genes of human chr9:1-1,000,000
        credit: Ensembl 91
        loader: genes.from_genome
        files: {fasta: GRCh38_chr9_1Mb.fa, gtf: GRCh38_chr9_1Mb.gtf}
      grun:
        title: mouse embryonic stem cells of Grün et al. (a subset of genes)
        credit: Grün et al. 2014
        standing: subset
        loader: spike_in.grun_subset
        files: {table: grun_160_cells.rda, umis_2i: grun_2i.RData, umis_serum: grun_serum.RData,
                ercc: ercc_concentrations.txt}
        # The spike amount is not documented: it is back-fitted to the range of E[η] in Kim et al.
        options: {microlitres: 6.0e-7, share_of_total: 0.8688}
      grun_smfish: &smfish_counts
        title: smFISH counts of Grün et al.
        credit: Grün et al. 2014
        standing: original
        loader: spike_in.grun_smfish
        files: {table: grun_smfish.RData}
      ziegenhain: &ziegenhain
        title: mouse embryonic stem cells of Ziegenhain et al.
        credit: Ziegenhain et al. 2017
        loader: spike_in.ziegenhain
        files: {genes: ziegenhain_smartseq_genes.rda, spikes: ziegenhain_smartseq_spikes.rda,
                spike_info: ziegenhain_smartseq_spike_info.rda}
      deng: &deng
        title: hybrid mouse blastocysts of Deng et al.
        credit: Deng et al. 2014
        loader: spike_in.deng
        files: {table: deng_blastocyst.rda}
      reinius: &reinius
        title: hybrid mouse cells of Reinius et al.
        credit: Reinius et al. 2016
        loader: spike_in.reinius
        files: {table: reinius_snps.rda}
      organoids: &organoids
        title: hybrid mouse brain organoids of Medina-Cano et al.
        credit: Medina-Cano et al. 2025, as packaged with ASPEN
        loader: hybrids.organoids
        files: {b6: organoid_b6.rda, total: organoid_total.rda, cells: organoid_cells.xlsx}
        options: {genes: mouse_genes}
      pacini: &pacini
        title: hybrid mouse embryonic stem cells of Pacini et al.
        credit: Pacini et al. 2021
        loader: hybrids.pacini
        files: {b6: pacini_b6.RData, cast: pacini_cast.RData}
      scrbseq: &scrbseq
        title: mouse embryonic stem cells of Ziegenhain et al., by SCRB-seq
        credit: Ziegenhain et al. 2017
        loader: spike_in.scrbseq
        files: {genes: ziegenhain_scrbseq_genes.rda, spikes: ziegenhain_scrbseq_spikes.rda,
                spike_info: ziegenhain_scrbseq_spike_info.rda}
      zeisel: &zeisel
        title: mouse brain cells of Zeisel et al. (1,000 genes)
        credit: Zeisel et al. 2015
        loader: spike_in.zeisel
        files: {table: zeisel.rda}
    roles:
      showcase: neuron_1k_v3
      overview: [pancreas, heart_1k_v3, neuron_1k_v3]
      control: neuron_1k_v3
      technical_replicates: [[allen_C01_gaba, allen_B01_gaba]]
      biological_replicates: [[allen_B08_glut, allen_C01_glut], [allen_C01_glut, allen_F08_glut],
                              [allen_F08_glut, allen_H12_glut], [allen_B08_glut, allen_F08_glut],
                              [allen_B08_glut, allen_H12_glut]]
      cell_types:
        datasets: [allen_C01_glut]
        types: [L5 IT, L6 CT, L2/3 IT]
      replicated_cell_types:
        datasets: [allen_B08_glut, allen_C01_glut, allen_F08_glut, allen_H12_glut]
        types: [L5 IT, L6 CT]
      lineage: {datasets: [pancreas], types: [Ductal, Ngn3 low EP, Ngn3 high EP, Pre-endocrine, Beta]}
      poly_a: human_poly_a
      umi_spike_ins: grun
      more_umi_spike_ins: [scrbseq, zeisel]
      smfish: grun_smfish
      read_spike_ins: ziegenhain
      alleles: deng
      snps: reinius
      x_inactivation: organoids
      allele_time_course: pacini
    files:  # licence: that of the repository which serves the file
      heart_1k_v3.sd:
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/44435aee1672f2c3f8716f7cab00fde985577255/sample_data/fits/gg_220530_022_mouse_1/heart_1k_v3/raw.sd
        checksum: sha256:168951e3c581da388c4ea7b0ab1afca65fa447ea7b88a7e7fc5542d622247c56
        bytes: 3439979
        licence: BSD-2-Clause
      heart_1k_v3.res:
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/44435aee1672f2c3f8716f7cab00fde985577255/sample_data/fits/gg_220530_022_mouse_1/heart_1k_v3/Bursty_Poisson_6x7/grid_scan_results_upd.res
        checksum: sha256:c3a4659f56617d654fdc70bb7e33fed4d27d17c7131734162ad902fc30431732
        bytes: 440693
        licence: BSD-2-Clause
      neuron_1k_v3.sd:
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/44435aee1672f2c3f8716f7cab00fde985577255/sample_data/fits/gg_220530_022_mouse_1/neuron_1k_v3/raw.sd
        checksum: sha256:8288c16924c9fa6c1f27efc8b711eff702f13e108fc1ac846bd289c6bfa6d81e
        bytes: 3319649
        licence: BSD-2-Clause
      neuron_1k_v3.res:
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/44435aee1672f2c3f8716f7cab00fde985577255/sample_data/fits/gg_220530_022_mouse_1/neuron_1k_v3/Bursty_Poisson_6x7/grid_scan_results_upd.res
        checksum: sha256:e5c7728fe54a391c671d6e1f65a16369924409d3b02fe7ef86746e574d0bca54
        bytes: 440696
        licence: BSD-2-Clause
      allen_B01_gaba.sd:
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/44435aee1672f2c3f8716f7cab00fde985577255/sample_data/fits/gg_220530_022_mouse_1/allen_B01_gaba/raw.sd
        checksum: sha256:5a6fdc288ca8280cf4b074e4a491f36addb240cb71525f1a5e0c295c1cd586d3
        bytes: 3627992
        licence: BSD-2-Clause
      allen_B01_gaba.res:
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/44435aee1672f2c3f8716f7cab00fde985577255/sample_data/fits/gg_220530_022_mouse_1/allen_B01_gaba/Bursty_Poisson_6x7/grid_scan_results_upd.res
        checksum: sha256:56eba7f49bc2ad0b3968a26874d7cd7495bacd6bdc5840ffeadc146e70b9b691
        bytes: 440702
        licence: BSD-2-Clause
      allen_C01_gaba.sd:
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/44435aee1672f2c3f8716f7cab00fde985577255/sample_data/fits/gg_220530_022_mouse_1/allen_C01_gaba/raw.sd
        checksum: sha256:67023b96f245e4213d90897d9f0995a9004797ef2b2dd97cf419cf5a7956c67c
        bytes: 3632167
        licence: BSD-2-Clause
      allen_C01_gaba.res:
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/44435aee1672f2c3f8716f7cab00fde985577255/sample_data/fits/gg_220530_022_mouse_1/allen_C01_gaba/Bursty_Poisson_6x7/grid_scan_results_upd.res
        checksum: sha256:a3ea2bb055153469515faede8fe0b4ca0f7932860436883cd2ee09bf289b37ba
        bytes: 440702
        licence: BSD-2-Clause
      allen_B08_glutamatergic.loom:
        url: https://raw.githubusercontent.com/pachterlab/GVFP_2021/37e9fc34952bc4e69156a97b7276786851e8158f/fits/GVFP_nodate_024_subtypes_1/allen_B08_Glutamatergic.loom
        checksum: sha256:d21c89061225bbe262b85141eebe64f29fe288ee7e6f6776f1b07d5c9e7b8066
        bytes: 1226667
        licence: none stated
      allen_C01_glutamatergic.loom:
        url: https://raw.githubusercontent.com/pachterlab/GVFP_2021/37e9fc34952bc4e69156a97b7276786851e8158f/fits/GVFP_nodate_024_subtypes_1/allen_C01_Glutamatergic.loom
        checksum: sha256:a4c43e50b5215aaf076588d07435ae9624fa3d254f1cbaae8036765fb2778698
        bytes: 1386884
        licence: none stated
      allen_F08_glutamatergic.loom:
        url: https://raw.githubusercontent.com/pachterlab/GVFP_2021/37e9fc34952bc4e69156a97b7276786851e8158f/fits/GVFP_nodate_024_subtypes_1/allen_F08_Glutamatergic.loom
        checksum: sha256:04e228e3886ec339ba18bbee80e0f2af59af70dc4b5ab60badb8aef57d13c92e
        bytes: 1328487
        licence: none stated
      allen_H12_glutamatergic.loom:
        url: https://raw.githubusercontent.com/pachterlab/GVFP_2021/37e9fc34952bc4e69156a97b7276786851e8158f/fits/GVFP_nodate_024_subtypes_1/allen_H12_Glutamatergic.loom
        checksum: sha256:6df5de27b58f4715dee442f700227b6ce15274ac02af34e2a8227265c04ce4da
        bytes: 968107
        licence: none stated
      allen_cluster_membership.csv: &allen_cluster_membership
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/824f9624c3300aade6ba4743f239090c7770b9bc/manuscript_computation/data/cluster.membership.csv
        checksum: sha256:8f4216718714ab82cbeda4c0cd60ee554337c55d02645839c749c7059523a2e9
        bytes: 3998384
        licence: BSD-2-Clause
      allen_cluster_annotation.csv: &allen_cluster_annotation
        url: https://raw.githubusercontent.com/pachterlab/monod_examples/824f9624c3300aade6ba4743f239090c7770b9bc/manuscript_computation/data/cluster.annotation.csv
        checksum: sha256:131d581b31e5265bad412aafb68f769e61625a1b9dc0d80040408cb0476ea778
        bytes: 7482
        licence: BSD-2-Clause
      pancreas.rda:
        url: https://raw.githubusercontent.com/JEFworks-Lab/veloviz/89a0b726ac6cf854a97a339d2479715b05fed8ec/data/pancreas.rda
        checksum: sha256:693ab462357559ed61be3775748d7ad18bdbff6a21745a0fb3d376994657febb
        bytes: 1884154
        licence: GPL-3
      human_genes.rda:
        url: https://raw.githubusercontent.com/jmzeng1314/AnnoProbe/a58f4eebf76ca69d92c063559511935b4896a3e7/data/humanGTF.rda
        checksum: sha256:57cbb5c2f7828228135eddddda1df9c1cd876c346fccac51b86a382f684ab18f
        bytes: 862161
        licence: Artistic-2.0
      mouse_genes.rda: &mouse_genes
        url: https://raw.githubusercontent.com/jmzeng1314/AnnoProbe/a58f4eebf76ca69d92c063559511935b4896a3e7/data/mouseGTF.rda
        checksum: sha256:41f9aacc1d3c9e0b1317bedb971f5aa1d14639ba7902e4f32fb70343ab245968
        bytes: 760217
        licence: Artistic-2.0
      GRCh38_chr9_1Mb.fa:
        url: https://raw.githubusercontent.com/GoekeLab/bambu/e0a1d4b7145902c204972dacfb2e6afe8ba874da/inst/extdata/Homo_sapiens.GRCh38.dna_sm.primary_assembly_chr9_1_1000000.fa
        checksum: sha256:f05af38059ad29f1d8e973c96f8a0f1510a80d68170fb0989ccadeb416fc725f
        bytes: 1016670
        licence: GPL-3
      GRCh38_chr9_1Mb.gtf:
        url: https://raw.githubusercontent.com/GoekeLab/bambu/e0a1d4b7145902c204972dacfb2e6afe8ba874da/inst/extdata/Homo_sapiens.GRCh38.91_chr9_1_1000000.gtf
        checksum: sha256:89a895aaee003c0e92e49b72ec75626bdf5a098b5552524b1648e40011c78e44
        bytes: 682131
        licence: GPL-3
      human_polya_1100.txt:
        url: https://raw.githubusercontent.com/pachterlab/CGP_2023/c037dcccf3a41529ee4898db127a2fb0de33a7b6/references/sim_genome_polyA_cum_3_0
        checksum: sha256:1da7b467f941d702bb955794e5184cd9085c4f6bffc3b7a5d7ae8bb12671d72a
        bytes: 125592
        licence: BSD-2-Clause
      grun_160_cells.rda:
        url: https://raw.githubusercontent.com/duohongrui/simmethods/e4836993389da2607726699a2db5453b71eeb5ee/data/data.rda
        checksum: sha256:3ad55129ab62f93eb6c2f3a13477aff8fe6bf65fcbfc5f716a943b6a24e53caf
        bytes: 386772
        licence: GPL-3
      grun_2i.RData:
        url: https://raw.githubusercontent.com/WT215/bayNorm_papercode/0aef1c9a5213919b0305f7d63fdf1b03004176ed/DCA/INPUT_DATA_for_DCA/RAW_REAL/RAW_REAL/RAW_GRUN_2i.RData
        checksum: sha256:05b2205799ca2d34c6b8430955ed4fa19f0caba30d78c671d3fa5a796aeb1121
        bytes: 635130
        licence: none stated
      grun_serum.RData:
        url: https://raw.githubusercontent.com/WT215/bayNorm_papercode/0aef1c9a5213919b0305f7d63fdf1b03004176ed/DCA/INPUT_DATA_for_DCA/RAW_REAL/RAW_REAL/RAW_GRUN_serum.RData
        checksum: sha256:43852c2bc1aa7ff673f2c93f2fabb42c18f52ea33cdec988345cd32f549521ad
        bytes: 462416
        licence: none stated
      grun_smfish.RData: &grun_smfish
        url: https://raw.githubusercontent.com/WT215/bayNorm_papercode/0aef1c9a5213919b0305f7d63fdf1b03004176ed/RealData/Grun_study/Grun_2014_smFISH/smFISH_norm_load.RData
        checksum: sha256:9a3a708fdc381ddff7d616ad0035a665afac5c433f8022df5f32f2bf0cba9da8
        bytes: 76612
        licence: none stated
      ercc_concentrations.txt: &ercc_concentrations
        url: https://raw.githubusercontent.com/WT215/bayNorm_papercode/0aef1c9a5213919b0305f7d63fdf1b03004176ed/RealData/Grun_study/cms_095046.txt
        checksum: sha256:311441670d6db074db6549551c11dc418bf0a747ec44b8cd42133c6f1f196109
        bytes: 3993
        licence: none stated
      ziegenhain_smartseq_genes.rda: &ziegenhain_smartseq_genes
        url: https://raw.githubusercontent.com/bvieth/powsimR/d9e49ace330214513761e4be37396e4afed96e86/data/SmartSeq_Gene_Read_Counts.rda
        checksum: sha256:be1d9c12b0068d917980735a27a2a15186f9d573ee891118b68aafbf2304b014
        bytes: 456200
        licence: Artistic-2.0
      ziegenhain_smartseq_spikes.rda: &ziegenhain_smartseq_spikes
        url: https://raw.githubusercontent.com/bvieth/powsimR/d9e49ace330214513761e4be37396e4afed96e86/data/SmartSeq_SpikeIns_Read_Counts.rda
        checksum: sha256:b5178d14344ea7d35f5e8dfe3f3c69c2575eb36d2e306fd4a3952e26b9bb616a
        bytes: 11657
        licence: Artistic-2.0
      ziegenhain_smartseq_spike_info.rda: &ziegenhain_smartseq_spike_info
        url: https://raw.githubusercontent.com/bvieth/powsimR/d9e49ace330214513761e4be37396e4afed96e86/data/SmartSeq_SpikeInfo.rda
        checksum: sha256:94d65fff38df284a5b6aa5a124da522c69ba6c89f282595c8c7ee3ef7fd65d1b
        bytes: 967
        licence: Artistic-2.0
      deng_blastocyst.rda: &deng_blastocyst
        url: https://raw.githubusercontent.com/yuchaojiang/SCALE/2facde46020fa6e034d44dc8d76b05f10e628120/package/data/mouse.blastocyst.rda
        checksum: sha256:64882c3d07e4c5c4745d2df7f22f1d1dbc2e95ce12d091952aa94dea229f417d
        bytes: 1972824
        licence: GPL
      reinius_snps.rda: &reinius_snps
        url: https://raw.githubusercontent.com/edsgard/scphaser/df68ae6565ca89f0a9f48c05a73bed041079cf3a/data/mousehybrid.rda
        checksum: sha256:63b6045ede7360f52e8b4acdd90a123d049a88dd8dbd6af77087057f8efa05b3
        bytes: 591769
        licence: GPL-3
      organoid_b6.rda: &organoid_b6
        url: https://raw.githubusercontent.com/ewonglab/ASPEN/cb6a67550e96b2977644a8f626a689d35d53a1af/data/Bl6_Cast_a1.rda
        checksum: sha256:46e324ed161dc13dae6fc42b436adfb427468e52656a7f994811a6ffbd15cfbc
        bytes: 2360557
        licence: none stated
      organoid_total.rda: &organoid_total
        url: https://raw.githubusercontent.com/ewonglab/ASPEN/cb6a67550e96b2977644a8f626a689d35d53a1af/data/Bl6_Cast_tot.rda
        checksum: sha256:33f22deb28fc1e8fe7014682401c60d0cebaa826de270255bf561952c8c4fb0d
        bytes: 3219395
        licence: none stated
      organoid_cells.xlsx: &organoid_cells
        url: https://raw.githubusercontent.com/ewonglab/ASPEN/cb6a67550e96b2977644a8f626a689d35d53a1af/inst/extdata/Bl6_Cast_cell_annot.xlsx
        checksum: sha256:42ef3c6610873bea86f964257782af5a156935b92fa1075448de981340d53ae5
        bytes: 261982
        licence: none stated
      pacini_b6.RData: &pacini_b6
        url: https://raw.githubusercontent.com/EddaSchulz/Pacini_paper/8fe040daadbaa0cc88b3414ed8957c3ba03ae089/analysis/data/DGE_B6.RData
        checksum: sha256:d477662201d4df1c0ea3c7b61b8a861b56253fe3d71874ac7088162dfaf83f57
        bytes: 3971324
        licence: MIT
      pacini_cast.RData: &pacini_cast
        url: https://raw.githubusercontent.com/EddaSchulz/Pacini_paper/8fe040daadbaa0cc88b3414ed8957c3ba03ae089/analysis/data/DGE_Cast.RData
        checksum: sha256:6ec025257062d9183ad89d943d36ba4835360f4f1f1af084f52d7ebae0dc35f7
        bytes: 3927753
        licence: MIT
      ziegenhain_scrbseq_genes.rda: &ziegenhain_scrbseq_genes
        url: https://raw.githubusercontent.com/bvieth/powsimR/d9e49ace330214513761e4be37396e4afed96e86/data/SCRBseq_Gene_UMI_Counts.rda
        checksum: sha256:0e76385861265eaa4a26e6cdb4308a0c33d198563be5544824cd35c3dbc633d6
        bytes: 149251
        licence: Artistic-2.0
      ziegenhain_scrbseq_spikes.rda: &ziegenhain_scrbseq_spikes
        url: https://raw.githubusercontent.com/bvieth/powsimR/d9e49ace330214513761e4be37396e4afed96e86/data/SCRBseq_SpikeIns_UMI_Counts.rda
        checksum: sha256:01bef80c43e8951b7f1fb491f546f78ae7020f0fdf2c6b7ce789bbfdc1d2d70a
        bytes: 3126
        licence: Artistic-2.0
      ziegenhain_scrbseq_spike_info.rda: &ziegenhain_scrbseq_spike_info
        url: https://raw.githubusercontent.com/bvieth/powsimR/d9e49ace330214513761e4be37396e4afed96e86/data/SCRBseq_SpikeInfo.rda
        checksum: sha256:bf427541de4bda33bcb926bada0a2cd7e1deede19850bfc2f54b26e5bccd7921
        bytes: 972
        licence: Artistic-2.0
      zeisel.rda: &zeisel_file
        url: https://raw.githubusercontent.com/jingshuw/descend/8055f403b82e7601065fd536b772c2f33de7b0fa/data/zeisel.rda
        checksum: sha256:4cc4dd026441575a6dc0ec68b8911e4c7c8bef2dd36fad04e50930d831e3a80b
        bytes: 594072
        licence: GPL (>= 2)

  paper:
    description: The papers' full data.
    datasets:
      pbmc_1k_v2: &tenx
        credit: 10x Genomics
        standing: original
        batch: pbmc
        chemistry: v2
        min_umis: 1000
        files: {counts: pbmc_1k_v2.loom, selected: pbmc_1k_v2.sd}
        options: {genes: human_poly_a}
        authors_fit: pbmc_1k_v2_20x21.res
        reads:
          reference: GRCh38
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/pbmc_1k_v2/pbmc_1k_v2_fastqs.tar
            checksum: md5:8dc07a65163a9c1bdfa3c0f1fc7ec653
      pbmc_1k_v3:
        <<: *tenx
        batch: pbmc
        chemistry: v3
        min_umis: 3000
        files: {counts: pbmc_1k_v3.loom, selected: pbmc_1k_v3.sd}
        options: {genes: human_poly_a}
        authors_fit: pbmc_1k_v3_20x21.res
        reads:
          reference: GRCh38
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/pbmc_1k_v3/pbmc_1k_v3_fastqs.tar
            checksum: md5:265ebe8f77ad90db350984d9c7a59e52
      pbmc_10k_v3:
        <<: *tenx
        batch: pbmc
        chemistry: v3
        min_umis: 3000
        files: {counts: pbmc_10k_v3.loom, selected: pbmc_10k_v3.sd, labels: pbmc_10k_v3_clusters.csv}
        options: {genes: human_poly_a, rename: {1: T, 2: monocyte, 3: B, 4: other}}
        authors_fit: pbmc_10k_v3_20x21.res
        cell_types_from: pbmc_10k_v3_types
        reads:
          reference: GRCh38
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/pbmc_10k_v3/pbmc_10k_v3_fastqs.tar
            checksum: md5:e0021592e209642d71f5dc420cf4c5c0
      heart_1k_v2:
        <<: *tenx
        batch: heart
        chemistry: v2
        min_umis: 800
        files: {counts: heart_1k_v2.loom, selected: heart_1k_v2.sd}
        options: {genes: mouse_poly_a}
        authors_fit: heart_1k_v2_20x21.res
        reads:
          reference: mm10
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/heart_1k_v2/heart_1k_v2_fastqs.tar
            checksum: md5:943b38dbe4c820e5803085ecb7e4752a
      heart_1k_v3:
        <<: *tenx
        batch: heart
        chemistry: v3
        min_umis: 1000
        files: {counts: heart_1k_v3.loom, selected: heart_1k_v3.sd}
        options: {genes: mouse_poly_a}
        authors_fit: heart_1k_v3_20x21.res
        reads:
          reference: mm10
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/heart_1k_v3/heart_1k_v3_fastqs.tar
            checksum: md5:bad9dd23555d5e228f1875351927e59c
      heart_10k_v3:
        <<: *tenx
        batch: heart
        chemistry: v3
        min_umis: 1000
        files: {counts: heart_10k_v3.loom, selected: heart_10k_v3.sd}
        options: {genes: mouse_poly_a}
        authors_fit: heart_10k_v3_20x21.res
        reads:
          reference: mm10
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/heart_10k_v3/heart_10k_v3_fastqs.tar
            checksum: md5:158a95a25ea063b6fa04ecf85fad8ba8
      neuron_1k_v2:
        <<: *tenx
        batch: neuron
        chemistry: v2
        min_umis: 800
        files: {counts: neuron_1k_v2.loom, selected: neuron_1k_v2.sd}
        options: {genes: mouse_poly_a}
        authors_fit: neuron_1k_v2_20x21.res
        reads:
          reference: mm10
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/neuron_1k_v2/neuron_1k_v2_fastqs.tar
            checksum: md5:faae0693e1ccb9806c27f64724be8479
      neuron_1k_v3:
        <<: *tenx
        batch: neuron
        chemistry: v3
        min_umis: 1000
        files: {counts: neuron_1k_v3.loom, selected: neuron_1k_v3.sd}
        options: {genes: mouse_poly_a}
        authors_fit: neuron_1k_v3_20x21.res
        reads:
          reference: mm10
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/neuron_1k_v3/neuron_1k_v3_fastqs.tar
            checksum: md5:b74fd4a8fb33fe4bf7d273228373c88f
      neuron_10k_v3:
        <<: *tenx
        batch: neuron
        chemistry: v3
        min_umis: 1000
        files: {counts: neuron_10k_v3.loom, selected: neuron_10k_v3.sd}
        options: {genes: mouse_poly_a}
        authors_fit: neuron_10k_v3_20x21.res
        reads:
          reference: mm10
          archive:
            url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/neuron_10k_v3/neuron_10k_v3_fastqs.tar
            checksum: md5:e7b477926c1aa6327bb6da1991b8729d
      allen_B05: &allen  # the address of its reads is not known
        credit: Yao et al. 2021
        standing: original
        loader: kinetics.allen
        batch: allen
        chemistry: v2
        min_umis: 7000
        files: {counts: allen_B05_raw.loom, selected: allen_B05.sd, membership: allen_v2_cluster_membership.csv}
        options: {library: B05, genes: mouse_poly_a}
        authors_fit: allen_B05_20x21.res
      allen_B08:
        <<: *allen
        chemistry: v3
        min_umis: 10000
        files: {counts: allen_B08_raw.loom, selected: allen_B08.sd,
                membership: allen_cluster_membership.csv, annotation: allen_cluster_annotation.csv}
        options: {library: B08, genes: mouse_poly_a}
        authors_fit: allen_B08_20x21.res
        cell_types_from: allen_B08_types
        reads:
          reference: mm10
          archive:
            url: https://data.nemoarchive.org/biccn/grant/u19_zeng/zeng/transcriptome/scell/10x_v3/mouse/raw/MOp/L8TX_190430_01_B08_S01_L003.fastq.tar
      allen_C01:
        <<: *allen
        chemistry: v3
        min_umis: 10000
        files: {counts: allen_C01_raw.loom, selected: allen_C01.sd,
                membership: allen_cluster_membership.csv, annotation: allen_cluster_annotation.csv}
        options: {library: C01, genes: mouse_poly_a}
        authors_fit: allen_C01_20x21.res
        cell_types_from: allen_C01_types
        reads:
          reference: mm10
          archive:
            url: https://data.nemoarchive.org/biccn/grant/u19_zeng/zeng/transcriptome/scell/10x_v3/mouse/raw/MOp/L8TX_181211_01_C01_S01_L003.fastq.tar
      allen_F08:
        <<: *allen
        chemistry: v3
        min_umis: 10000
        files: {counts: allen_F08_raw.loom, selected: allen_F08.sd,
                membership: allen_cluster_membership.csv, annotation: allen_cluster_annotation.csv}
        options: {library: F08, genes: mouse_poly_a}
        authors_fit: allen_F08_20x21.res
        cell_types_from: allen_F08_types
        reads:
          reference: mm10
          archive:  # address inferred from the other libraries
            url: https://data.nemoarchive.org/biccn/grant/u19_zeng/zeng/transcriptome/scell/10x_v3/mouse/raw/MOp/L8TX_190430_01_F08_S01_L003.fastq.tar
      allen_H12:
        <<: *allen
        chemistry: v3
        min_umis: 10000
        files: {counts: allen_H12_raw.loom, selected: allen_H12.sd,
                membership: allen_cluster_membership.csv, annotation: allen_cluster_annotation.csv}
        options: {library: H12, genes: mouse_poly_a}
        authors_fit: allen_H12_20x21.res
        cell_types_from: allen_H12_types
        reads:
          reference: mm10
          archive:  # address inferred from the other libraries
            url: https://data.nemoarchive.org/biccn/grant/u19_zeng/zeng/transcriptome/scell/10x_v3/mouse/raw/MOp/L8TX_181211_01_H12_S01_L003.fastq.tar
      allen_B01:
        <<: *allen
        chemistry: v3
        min_umis: 10000
        files: {counts: allen_B01_raw.loom, selected: allen_B01.sd,
                membership: allen_cluster_membership.csv, annotation: allen_cluster_annotation.csv}
        options: {library: B01, genes: mouse_poly_a}
        authors_fit: allen_B01_20x21.res
        reads:
          reference: mm10
          archive:
            url: https://data.nemoarchive.org/biccn/grant/u19_zeng/zeng/transcriptome/scell/10x_v3/mouse/raw/MOp/L8TX_181211_01_B01_S01_L003.fastq.tar
      allen_A01:
        <<: *allen
        chemistry: v3
        min_umis: 10000
        files: {counts: allen_A01_raw.loom, selected: allen_A01.sd,
                membership: allen_cluster_membership.csv, annotation: allen_cluster_annotation.csv}
        options: {library: A01, genes: mouse_poly_a}
        authors_fit: allen_A01_20x21.res
        reads:
          reference: mm10
          archive:  # address inferred from the other libraries
            url: https://data.nemoarchive.org/biccn/grant/u19_zeng/zeng/transcriptome/scell/10x_v3/mouse/raw/MOp/L8TX_181211_01_A01_S01_L003.fastq.tar
      pbmc_10k_v3_types:
        standing: original
        loader: kinetics.monod_cell_types
        files: {T: pbmc_10k_v3_Tcells.sd, B: pbmc_10k_v3_Bcells.sd, monocyte: pbmc_10k_v3_Monocytes.sd}
        options: {genes: human_poly_a}
      allen_B08_types:
        standing: original
        loader: kinetics.monod_cell_types
        files: {Glutamatergic: allen_B08_Glutamatergic.sd, GABAergic: allen_B08_GABAergic.sd}
        options: {genes: mouse_poly_a}
      allen_C01_types:
        standing: original
        loader: kinetics.monod_cell_types
        files: {Glutamatergic: allen_C01_Glutamatergic.sd, GABAergic: allen_C01_GABAergic.sd}
        options: {genes: mouse_poly_a}
      allen_F08_types:
        standing: original
        loader: kinetics.monod_cell_types
        files: {Glutamatergic: allen_F08_Glutamatergic.sd, GABAergic: allen_F08_GABAergic.sd}
        options: {genes: mouse_poly_a}
      allen_H12_types:
        standing: original
        loader: kinetics.monod_cell_types
        files: {Glutamatergic: allen_H12_Glutamatergic.sd, GABAergic: allen_H12_GABAergic.sd}
        options: {genes: mouse_poly_a}
      human_poly_a:
        title: poly(A) tracts of human genes
        credit: Gorin & Pachter 2023
        standing: original
        loader: genes.poly_a_table
        files: {table: human_polya.txt}
      mouse_poly_a:
        title: poly(A) tracts of mouse genes
        credit: Gorin & Pachter 2023
        standing: original
        loader: genes.poly_a_table
        files: {table: mouse_polya.txt}
      grun: &grun
        title: mouse embryonic stem cells of Grün et al.
        credit: Grün et al. 2014
        standing: original
        loader: spike_in.grun_geo
        files: {table: GSE54695_data_transcript_counts.txt.gz, ercc: ercc_concentrations.txt}
        options: {microlitres: 6.0e-7}  # back-fitted, as in the sample tier
      grun_controls:
        <<: *grun
        title: pool-and-split controls of Grün et al.
        options: {microlitres: 6.0e-7, controls: true}
      grun_smfish: *smfish_counts
      ziegenhain: *ziegenhain
      deng: *deng
      reinius: *reinius
      organoids: *organoids
      pacini: *pacini
      scrbseq: *scrbseq
      zeisel: *zeisel
      mouse_genes: *mouse_coordinates
      # Kim et al.'s own allele counts are not public as far as we know. If you have them, fill in this entry
      # and the role kim_alleles below; the files are those of `scnoise ase`.
      # kim:
      #   title: hybrid mouse embryonic stem cells of Kim et al.
      #   credit: Kim et al. 2015
      #   standing: original
      #   loader: tables.alleles
      #   files: {allele_a: kim/maternal.csv, allele_b: kim/paternal.csv, features: kim/snps.csv,
      #           spike_counts: kim/counts.csv, spikes: kim/spikes.csv}
    roles:
      showcase: pbmc_10k_v3
      overview: [pbmc_10k_v3, heart_10k_v3, neuron_10k_v3]
      control: pbmc_1k_v3
      example_genes: [VPS13D, KCNAB2, HSPB11, TGFBR3, ENO1, TMEM59]
      technical_replicates: [[pbmc_1k_v3, pbmc_10k_v3], [heart_1k_v3, heart_10k_v3],
                             [neuron_1k_v3, neuron_10k_v3], [allen_C01, allen_B01], [allen_H12, allen_A01]]
      biological_replicates: [[allen_B08, allen_C01], [allen_C01, allen_F08], [allen_F08, allen_H12],
                              [allen_B08, allen_F08], [allen_B08, allen_H12]]
      chemistry_pairs: [[pbmc_1k_v2, pbmc_10k_v3], [heart_1k_v2, heart_10k_v3],
                        [neuron_1k_v2, neuron_10k_v3], [allen_B05, allen_B01]]
      cell_types:
        datasets: [pbmc_10k_v3]
        types: [T, B, monocyte]
        markers:
          T: [CD3D, CD3G, CD3E, CD247, CD2, TCF7, CD4, CD69, CCL5]
          B: [CD79A, CD22, BLK, IGHD, VPREB3]
          monocyte: [CD93, CSTA, FPR1, CD14, CD36]
      replicated_cell_types:
        datasets: [allen_B08, allen_C01, allen_F08, allen_H12]
        types: [Glutamatergic, GABAergic]
        markers:
          Glutamatergic: [Slc17a7, Grina, Gria3, Grm1, Grm5, Slc17a6]
          GABAergic: [Gad1, Gad2, Gabra3, Slc32a1, Slc6a1, Slc6a5]
        highlighted:
          Glutamatergic: [Slc17a7, Slc17a6]
          GABAergic: [Gad1, Gad2, Slc32a1, Slc6a5]
      poly_a: human_poly_a
      umi_spike_ins: grun
      more_umi_spike_ins: [scrbseq, zeisel]
      pool_and_split: grun_controls
      smfish: grun_smfish
      read_spike_ins: ziegenhain
      alleles: deng
      snps: reinius
      x_inactivation: organoids
      allele_time_course: pacini
      # kim_alleles: kim
    files:
      pbmc_1k_v2.loom: {zenodo: &zenodo "https://zenodo.org/api/records/7388133", member: pbmc_1k_v2.loom}
      pbmc_1k_v2_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_pbmc_1/pbmc_1k_v2/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      pbmc_1k_v2.sd: {zenodo: *zenodo, instead_of: pbmc_1k_v2.loom, member: gg_221118_025_pbmc_1/pbmc_1k_v2/raw.sd}
      pbmc_1k_v3.loom: {zenodo: *zenodo, member: pbmc_1k_v3.loom}
      pbmc_1k_v3_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_pbmc_1/pbmc_1k_v3/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      pbmc_1k_v3.sd: {zenodo: *zenodo, instead_of: pbmc_1k_v3.loom, member: gg_221118_025_pbmc_1/pbmc_1k_v3/raw.sd}
      pbmc_10k_v3.loom: {zenodo: *zenodo, member: pbmc_10k_v3.loom}
      pbmc_10k_v3_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_pbmc_1/pbmc_10k_v3/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      pbmc_10k_v3.sd: {zenodo: *zenodo, instead_of: pbmc_10k_v3.loom, member: gg_221118_025_pbmc_1/pbmc_10k_v3/raw.sd}
      heart_1k_v2.loom: {zenodo: *zenodo, member: heart_1k_v2.loom}
      heart_1k_v2_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221115_025_heart_1/heart_1k_v2/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      heart_1k_v2.sd: {zenodo: *zenodo, instead_of: heart_1k_v2.loom, member: gg_221115_025_heart_1/heart_1k_v2/raw.sd}
      heart_1k_v3.loom: {zenodo: *zenodo, member: heart_1k_v3.loom}
      heart_1k_v3_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221115_025_heart_1/heart_1k_v3/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      heart_1k_v3.sd: {zenodo: *zenodo, instead_of: heart_1k_v3.loom, member: gg_221115_025_heart_1/heart_1k_v3/raw.sd}
      heart_10k_v3.loom: {zenodo: *zenodo, member: heart_10k_v3.loom}
      heart_10k_v3_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221115_025_heart_1/heart_10k_v3/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      heart_10k_v3.sd: {zenodo: *zenodo, instead_of: heart_10k_v3.loom, member: gg_221115_025_heart_1/heart_10k_v3/raw.sd}
      neuron_1k_v2.loom: {zenodo: *zenodo, member: neuron_1k_v2.loom}
      neuron_1k_v2_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221116_025_neuron_1/neuron_1k_v2/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      neuron_1k_v2.sd: {zenodo: *zenodo, instead_of: neuron_1k_v2.loom, member: gg_221116_025_neuron_1/neuron_1k_v2/raw.sd}
      neuron_1k_v3.loom: {zenodo: *zenodo, member: neuron_1k_v3.loom}
      neuron_1k_v3_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221116_025_neuron_1/neuron_1k_v3/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      neuron_1k_v3.sd: {zenodo: *zenodo, instead_of: neuron_1k_v3.loom, member: gg_221116_025_neuron_1/neuron_1k_v3/raw.sd}
      neuron_10k_v3.loom: {zenodo: *zenodo, member: neuron_10k_v3.loom}
      neuron_10k_v3_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221116_025_neuron_1/neuron_10k_v3/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      neuron_10k_v3.sd: {zenodo: *zenodo, instead_of: neuron_10k_v3.loom, member: gg_221116_025_neuron_1/neuron_10k_v3/raw.sd}
      allen_B05_raw.loom: {zenodo: *zenodo, member: allen_B05_raw.loom}
      allen_B05_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_allen_1/allen_B05*/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      allen_B05.sd: {zenodo: *zenodo, instead_of: allen_B05_raw.loom, member: gg_221118_025_allen_1/allen_B05*/raw.sd}
      allen_B08_raw.loom: {zenodo: *zenodo, member: allen_B08_raw.loom}
      allen_B08_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_allen_1/allen_B08*/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      allen_B08.sd: {zenodo: *zenodo, instead_of: allen_B08_raw.loom, member: gg_221118_025_allen_1/allen_B08*/raw.sd}
      allen_C01_raw.loom: {zenodo: *zenodo, member: allen_C01_raw.loom}
      allen_C01_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_allen_1/allen_C01*/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      allen_C01.sd: {zenodo: *zenodo, instead_of: allen_C01_raw.loom, member: gg_221118_025_allen_1/allen_C01*/raw.sd}
      allen_F08_raw.loom: {zenodo: *zenodo, member: allen_F08_raw.loom}
      allen_F08_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_allen_1/allen_F08*/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      allen_F08.sd: {zenodo: *zenodo, instead_of: allen_F08_raw.loom, member: gg_221118_025_allen_1/allen_F08*/raw.sd}
      allen_H12_raw.loom: {zenodo: *zenodo, member: allen_H12_raw.loom}
      allen_H12_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_allen_1/allen_H12*/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      allen_H12.sd: {zenodo: *zenodo, instead_of: allen_H12_raw.loom, member: gg_221118_025_allen_1/allen_H12*/raw.sd}
      allen_B01_raw.loom: {zenodo: *zenodo, member: allen_B01_raw.loom}
      allen_B01_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_allen_1/allen_B01*/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      allen_B01.sd: {zenodo: *zenodo, instead_of: allen_B01_raw.loom, member: gg_221118_025_allen_1/allen_B01*/raw.sd}
      allen_A01_raw.loom: {zenodo: *zenodo, member: allen_A01_raw.loom}
      allen_A01_20x21.res: {zenodo: *zenodo, optional: true,
        member: gg_221118_025_allen_1/allen_A01*/Bursty_Poisson_20x21/grid_scan_results_upd.res}
      allen_A01.sd: {zenodo: *zenodo, instead_of: allen_A01_raw.loom, member: gg_221118_025_allen_1/allen_A01*/raw.sd}
      pbmc_10k_v3_Tcells.sd: {zenodo: *zenodo, instead_of: pbmc_10k_v3.loom,
        member: gg_221118_025_pbmc_celltypes_1/pbmc_10k_v3_Tcells/raw.sd}
      pbmc_10k_v3_Bcells.sd: {zenodo: *zenodo, instead_of: pbmc_10k_v3.loom,
        member: gg_221118_025_pbmc_celltypes_1/pbmc_10k_v3_Bcells/raw.sd}
      pbmc_10k_v3_Monocytes.sd: {zenodo: *zenodo, instead_of: pbmc_10k_v3.loom,
        member: gg_221118_025_pbmc_celltypes_1/pbmc_10k_v3_Monocytes/raw.sd}
      allen_B08_Glutamatergic.sd: {zenodo: *zenodo, instead_of: allen_B08_raw.loom,
        member: gg_221119_025_allen_celltypes_1/allen_B08_Glutamatergic/raw.sd}
      allen_B08_GABAergic.sd: {zenodo: *zenodo, instead_of: allen_B08_raw.loom,
        member: gg_221119_025_allen_celltypes_1/allen_B08_GABAergic/raw.sd}
      allen_C01_Glutamatergic.sd: {zenodo: *zenodo, instead_of: allen_C01_raw.loom,
        member: gg_221119_025_allen_celltypes_1/allen_C01_Glutamatergic/raw.sd}
      allen_C01_GABAergic.sd: {zenodo: *zenodo, instead_of: allen_C01_raw.loom,
        member: gg_221119_025_allen_celltypes_1/allen_C01_GABAergic/raw.sd}
      allen_F08_Glutamatergic.sd: {zenodo: *zenodo, instead_of: allen_F08_raw.loom,
        member: gg_221119_025_allen_celltypes_1/allen_F08_Glutamatergic/raw.sd}
      allen_F08_GABAergic.sd: {zenodo: *zenodo, instead_of: allen_F08_raw.loom,
        member: gg_221119_025_allen_celltypes_1/allen_F08_GABAergic/raw.sd}
      allen_H12_Glutamatergic.sd: {zenodo: *zenodo, instead_of: allen_H12_raw.loom,
        member: gg_221119_025_allen_celltypes_1/allen_H12_Glutamatergic/raw.sd}
      allen_H12_GABAergic.sd: {zenodo: *zenodo, instead_of: allen_H12_raw.loom,
        member: gg_221119_025_allen_celltypes_1/allen_H12_GABAergic/raw.sd}
      human_polya.txt:
        url: https://raw.githubusercontent.com/pachterlab/GP_2021_3/1b3baba81b102d90013bea461ee041195c683123/polyA_ref/gg_200525_genome_polyA_cum_3
        checksum: git:4160937fde20d75626ad5172d00d8e1ac16ecfb6
      mouse_polya.txt:
        url: https://raw.githubusercontent.com/pachterlab/GP_2021_3/1b3baba81b102d90013bea461ee041195c683123/polyA_ref/gg_200524_mouse_genome_polyA_cum_1
        checksum: git:f0c1ef40cc42b00d469e6774ec296864a87ce6cd
      pbmc_10k_v3_analysis.tar.gz:  # the checksum comes from a third party
        url: https://cf.10xgenomics.com/samples/cell-exp/3.0.0/pbmc_10k_v3/pbmc_10k_v3_analysis.tar.gz
        checksum: sha256:78c5565a92ab8e5e781f10b8ba438da455ac453f7b93ad154e0b0737b77dc907
      pbmc_10k_v3_clusters.csv:
        archive: pbmc_10k_v3_analysis.tar.gz
        member: clustering/kmeans_4_clusters/clusters.csv
      allen_v2_cluster_membership.csv:
        url:
          - http://data.nemoarchive.org/biccn/lab/zeng/transcriptome/scell/10x_v2/mouse/processed/analysis/10X_cells_v2_AIBS/cluster.membership.csv
          - https://data.nemoarchive.org/biccn/grant/u19_zeng/zeng/transcriptome/scell/10x_v2/mouse/processed/analysis/10X_cells_v2_AIBS/cluster.membership.csv
      GSE54695_data_transcript_counts.txt.gz:
        url: https://ftp.ncbi.nlm.nih.gov/geo/series/GSE54nnn/GSE54695/suppl/GSE54695_data_transcript_counts.txt.gz
      allen_cluster_membership.csv: *allen_cluster_membership
      allen_cluster_annotation.csv: *allen_cluster_annotation
      ercc_concentrations.txt: *ercc_concentrations
      grun_smfish.RData: *grun_smfish
      ziegenhain_smartseq_genes.rda: *ziegenhain_smartseq_genes
      ziegenhain_smartseq_spikes.rda: *ziegenhain_smartseq_spikes
      ziegenhain_smartseq_spike_info.rda: *ziegenhain_smartseq_spike_info
      deng_blastocyst.rda: *deng_blastocyst
      reinius_snps.rda: *reinius_snps
      mouse_genes.rda: *mouse_genes
      organoid_b6.rda: *organoid_b6
      organoid_total.rda: *organoid_total
      organoid_cells.xlsx: *organoid_cells
      pacini_b6.RData: *pacini_b6
      pacini_cast.RData: *pacini_cast
      ziegenhain_scrbseq_genes.rda: *ziegenhain_scrbseq_genes
      ziegenhain_scrbseq_spikes.rda: *ziegenhain_scrbseq_spikes
      ziegenhain_scrbseq_spike_info.rda: *ziegenhain_scrbseq_spike_info
      zeisel.rda: *zeisel_file

  # Your own data: remove the "# " from the lines below, give your paths, and run `make all DATA=mine`.
  # mine:
  #   datasets:
  #     my_cells:
  #       files: {counts: path/to/counts.h5ad, lengths: path/to/genes.gtf}
  #       batch: mine
  #   roles:
  #     showcase: my_cells
  #     overview: [my_cells]
  #     control: my_cells
