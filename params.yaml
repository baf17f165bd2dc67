# Every setting. docs/settings.md explains how they combine; docs/assumptions.md gathers each ASSUMED.

# The RnC loss, in every profile. An ablation replaces only the setting that it names; rnc_plus keeps its own.
loss:
  tau: 2.0         # the temperature
  similarity: l2   # l2 or l1 (minus that distance), or cosine
  positives:       # the share of a batch's embeddings, nearest in label first; null is all

# `source` is the owner's address, or a local archive or folder, which is only read. `smoke` ignores it.
# `push` lets `dvc push` upload the prepared store. docs/datasets.md has each dataset's other keys.
datasets:
  agedb:
    source: https://www.dropbox.com/s/mkjsyqytd5lcai9/AgeDB.zip?dl=1
    push: false
  imdb_wiki:
    source: https://data.vision.ee.ethz.ch/cvl/rrothe/imdb-wiki/static/
    push: false
  tuab:  # ASSUMED: the cleaning of Engemann et al. (2022), and our own split by patient
    source: nedc-tuh-eeg@www.isip.piconepress.com:data/tuh_eeg/tuh_eeg_abnormal/v3.0.1
    push: false
  mpiifacegaze:  # ASSUMED: the normalised edition, and our own 11/2/2 split by person
    source: https://datasets.d2.mpi-inf.mpg.de/MPIIGaze/MPIIFaceGaze_normalized.zip
    push: false
  skyfinder:  # ASSUMED: all cameras and hours, and our own split by camera and day
    source: https://zenodo.org/api/records/5884485
    push: true
  # A block under any other name is your own CSV or TSV file: see docs/data-files.md.
  # concrete: {source: ../concrete.csv, target: strength}

profiles:
  # The paper's protocol. It needs GPUs: `make preview` estimates the time.
  paper:
    paper_protocol: true  # show the published numbers beside ours
    datasets: [agedb, imdb_wiki, tuab, mpiifacegaze, skyfinder]
    studies: [heads, methods, ordinality, corruption, data_efficiency, transfer, zero_shot, spurious, ablation, controls]
    seeds: [0, 1, 2, 3, 4]  # ASSUMED
    first_seed_only: []     # studies that run on the first seed alone
    precision: auto         # bfloat16 where the hardware has it, or float32. ASSUMED: it changes no result
    budget: gpu             # the work of rnc_plus and l1_plus, if a study lists them: cpu or gpu
    corruption_samples:       # test samples to corrupt; null is all
    recipe:  # for every encoder. ASSUMED: AgeDB's holds for all datasets and methods
      epochs: 400
      batch_size: 256
      final_share: 0.001  # of the learning rate, at the end of the cosine schedule
      momentum: 0.9
      weight_decay: 0.0001
    rates: {}  # fixed learning rates by method or ablation; any other is searched. Published for AgeDB: l1 0.2, rnc 0.5
    weights: {}  # fixed weights of ranksim, ordinal_entropy and rnc_regulariser; any other is searched with the rate
    search:  # ASSUMED: the grids, and that short trials rank them as full runs would
      rates: [0.0003, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0, 3.0, 10.0]
      weights: [0.01, 0.1, 1, 10, 100]
      epochs: 40
    heads:  # on a frozen encoder
      epochs: 100
      batch_size: 64
      final_share: 0.008
      momentum: 0.9
      weight_decay: 0
      views: 20  # augmented views whose features are computed. ASSUMED: as good as a fresh one each epoch
      rates: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]  # ASSUMED; on standardised features
    setups:  # per dataset: its encoder, its views, its labels' bins, and what each study covers
      agedb:
        encoder: resnet18
        views: {size: 224}
        labels: {bin_width: 1, ranges: [[0, 101]]}  # ASSUMED
        expected_train_samples: 12208  # for `make preview`, until the store exists
        studies:
          heads: [l1, mse, huber, dex, dldl_v2, or, corn]
          methods: [simclr, dino, supcon, lds_fds, ranksim, ordinal_entropy]  # ASSUMED: each one's own defaults
          corruption: [l1, rnc(l1)]  # ASSUMED: all 19 types
          transfer:
            imdb_wiki_32k_to_agedb: {source: imdb_wiki, source_selection: {train_size: 32000}}
          ablation:  # ASSUMED: the values of tau, batch_size and projection
          - positives=0.25
          - positives=0.5
          - positives=0.75
          - similarity=cosine
          - similarity=l1
          - scheme=finetune
          - scheme=regulariser
          - tau=0.1
          - tau=0.2
          - tau=0.5
          - tau=1
          - tau=5
          - batch_size=64
          - batch_size=128
          - batch_size=512
          - encoder=resnet50
          - augmentation=none
          - projection=128
          controls: [median, untrained(l1), l1_two_views, two_stage(l1), two_stage(mse), two_stage(huber), two_stage(dex), two_stage(dldl_v2), two_stage(or), two_stage(corn)]
      imdb_wiki:
        encoder: resnet18
        views: {size: 224}
        labels: {bin_width: 1, ranges: [[0, 120]]}  # ASSUMED
        expected_train_samples: 191509
        studies:
          data_efficiency: [2000, 4000, 8000, 16000, 32000]  # ASSUMED: our own nested subsets
          transfer:
            agedb_to_imdb_wiki_2k: {source: agedb, selection: {train_size: 2000}}
          zero_shot:  # ASSUMED: the ranges of later work, and the training size
            ages_47_to_53: {held_out: [[47, 53]], train_size: 32000}
            ages_36_to_64: {held_out: [[36, 64]], train_size: 32000}
      tuab:
        encoder: resnet1d  # ASSUMED
        views: {size: 1600}  # ASSUMED: random crops of 8 s from windows of 10 s
        labels: {bin_width: 1, ranges: [[0, 95]]}  # ASSUMED
        expected_train_samples: 130000
        studies:
          heads: [l1, mse, huber, dex, dldl_v2, or, corn]
          methods: [simclr, dino, supcon, ranksim, ordinal_entropy]
          corruption: [l1, rnc(l1)]
          controls: [median, untrained(l1), l1_two_views]
      mpiifacegaze:
        encoder: resnet18
        views: {size: 224, flip: 0, min_area: 0.8}  # ASSUMED: flips and tight crops would change the gaze
        labels: {bin_width: 0.5}  # ASSUMED
        expected_train_samples: 33000
        studies:
          heads: [l1, mse, huber, dex, dldl_v2, or, corn]
          methods: [simclr, dino, supcon, l2cs, ranksim]
          ordinality: [l1, supcon(l1), rnc(l1)]
          controls: [median, untrained(l1), l1_two_views]
      skyfinder:
        encoder: resnet18
        views: {size: 224}
        labels: {bin_width: 1}  # ASSUMED
        expected_train_samples: 75000
        studies:
          heads: [l1, mse, huber, dex, dldl_v2, or, corn]
          methods: [simclr, dino, supcon, lde, ranksim, ordinal_entropy]
          ordinality: [l1, supcon(l1), rnc(l1)]
          spurious: [l1, rnc(l1)]
          controls: [median, untrained(l1), l1_two_views]

  # Three real SkyFinder cameras and a small network, for a CPU.
  sample:
    datasets: [skyfinder]
    studies: [heads, methods, ordinality, corruption, data_efficiency, transfer, zero_shot, spurious, ablation, controls]
    seeds: [0, 1, 2]
    recipe: {epochs: 60, batch_size: 128}
    # Chosen on validation, by trials of 20 epochs. Set both to {} to search every run's anew.
    rates: {rnc: 0.3, l1: 0.1, l1_two_views: 0.03, mse: 0.001, huber: 0.1, dex: 0.1, dldl_v2: 0.01, or: 0.03, corn: 1.0, lde: 0.1, simclr: 0.1, supcon: 0.1, dino: 0.1, lds_fds: 0.1, ranksim: 0.03, ordinal_entropy: 0.03, finetune: 0.03, rnc_regulariser: 0.03, similarity=l1: 0.01, similarity=cosine: 1.0, tau=0.5: 0.03, tau=5: 1.0, batch_size=32: 0.1}
    weights: {ranksim: 0.01, ordinal_entropy: 0.1, rnc_regulariser: 10}
    search: {rates: [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0], weights: [0.01, 0.1, 1, 10], epochs: 20}
    heads: {epochs: 40, batch_size: 64, final_share: 0.008, weight_decay: 0, views: 8, rates: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]}
    setups:
      skyfinder:
        prepare: {cameras: [1093, 4795, 8438], stored_size: 144, val_share: 0.15, test_share: 0.15}
        encoder: small_cnn
        views: {size: 48}
        labels: {bin_width: 1}
        expected_train_samples: 1800
        studies:
          heads: [l1, mse, huber, dex, dldl_v2, or, corn]
          methods: [simclr, dino, supcon, lds_fds, lde, ranksim, ordinal_entropy, rnc_plus, l1_plus]
          ordinality: [l1, supcon(l1), rnc(l1)]
          corruption: [l1, rnc(l1)]
          data_efficiency: [256, 512, 1024]
          transfer:
            two_cameras_to_1093:
              source: skyfinder
              source_selection: {groups: {camera: ['4795', '8438']}}
              selection: {groups: {camera: ['1093']}}
            camera_1093_to_two_others:
              source: skyfinder
              source_selection: {groups: {camera: ['1093']}}
              selection: {groups: {camera: ['4795', '8438']}}
          zero_shot:
            from_10_to_15: {held_out: [[10, 15]]}
          spurious: [l1, rnc(l1)]
          ablation: [positives=0.25, positives=0.5, positives=0.75, similarity=cosine, similarity=l1, scheme=finetune, scheme=regulariser, tau=0.5, tau=5, batch_size=32, augmentation=none, projection=128]
          controls: [median, untrained(l1), l1_two_views, two_stage(l1), two_stage(mse), two_stage(huber), two_stage(dex), two_stage(dldl_v2), two_stage(or), two_stage(corn)]

  # Your own files from `datasets`. `make profile` reads each and writes its setup into `run:`.
  own:
    studies: [heads, methods, ordinality, corruption, data_efficiency, transfer, zero_shot, ablation, controls]
    seeds: [0, 1, 2]
    first_seed_only: [ablation]
    recipe: {epochs: 60, batch_size: 128}
    search: {rates: [0.001, 0.01, 0.03, 0.1, 0.3, 1.0], weights: [0.01, 0.1, 1], epochs: 15}
    heads: {epochs: 40, batch_size: 64, final_share: 0.008, weight_decay: 0, views: 8, rates: [0.0001, 0.001, 0.01, 0.1, 1.0]}

  # Generated miniatures and no network: it shows that everything runs, and nothing about the paper.
  smoke:
    generated_samples: 560  # per miniature
    threads: 1  # per stage, so that neither the cores nor JOBS change a result. Unset, it is all cores
    datasets: [agedb, imdb_wiki, tuab, mpiifacegaze, skyfinder]
    studies: [heads, methods, ordinality, corruption, data_efficiency, transfer, zero_shot, spurious, ablation, controls]
    seeds: [0]
    corruption_samples: 32
    recipe: {epochs: 15, batch_size: 64}  # longer, and similarity=l1 fails the check for collapse
    # huber is left out, so that the search runs too.
    rates: {rnc: 0.1, l1: 0.03, l1_two_views: 0.03, mse: 0.01, dex: 0.03, dldl_v2: 0.03, or: 0.01, corn: 0.5, lde: 0.1, l2cs: 0.003, simclr: 0.1, supcon: 0.1, dino: 0.3, lds_fds: 0.03, ranksim: 0.03, ordinal_entropy: 0.03, finetune: 0.01, rnc_regulariser: 0.03, similarity=l1: 0.005, tau=0.5: 0.02}
    weights: {ranksim: 0.01, ordinal_entropy: 0.1, rnc_regulariser: 1}
    search: {rates: [0.01, 0.1], epochs: 3}
    heads: {epochs: 20, batch_size: 64, final_share: 0.008, weight_decay: 0, views: 2, rates: [0.001, 0.01, 0.1, 1.0]}
    setups:
      agedb:
        encoder: small_cnn
        views: {size: 32}
        labels: {bin_width: 4, standardise: true}
        studies:
          heads: [l1]
          methods: [lds_fds]
          corruption: [l1, rnc(l1)]
          transfer:
            imdb_wiki_to_agedb: {source: imdb_wiki}
          ablation: [positives=0.5, similarity=cosine, similarity=l1, scheme=finetune, scheme=regulariser, tau=0.5, batch_size=32, augmentation=none, projection=32]
          controls: [median, untrained(l1)]
      imdb_wiki:
        encoder: small_cnn
        views: {size: 32}
        labels: {bin_width: 4, standardise: true}
        studies:
          data_efficiency: [128]
          zero_shot:
            ages_40_to_55: {held_out: [[40, 55]]}
          controls: [median, untrained(l1)]
      tuab:
        prepare: {channels: [Fp1, Fp2, C3, C4, P3, P4, O1, O2], max_seconds: 24, window_seconds: 3, sampling_rate: 100, low_hz: 1, high_hz: 40, autoreject_folds: 3, autoreject_interpolate: [2], autoreject_consensus: [0.5, 0.75], val_share: 0.15, test_share: 0.2}
        encoder: small_cnn1d
        views: {size: 256}
        labels: {bin_width: 4, standardise: true}
        studies:
          heads: [l1]
          corruption: [l1, rnc(l1)]
          controls: [median, untrained(l1)]
      mpiifacegaze:
        prepare: {stored_size: 36}
        encoder: small_cnn
        views: {size: 32, flip: 0, min_area: 0.8}
        labels: {bin_width: 3, standardise: true}
        studies:
          heads: [l1]
          methods: [simclr, dino, l2cs]
          ordinality: [l1, rnc(l1)]
          controls: [median, untrained(l1)]
      skyfinder:
        prepare: {cameras: [1093, 4795, 8438], val_share: 0.15, test_share: 0.15}
        encoder: small_cnn
        views: {size: 32}
        labels: {bin_width: 2, standardise: true}
        plus: {epochs: 15, size: 32}  # for rnc_plus and l1_plus, whose recipe chooses whatever is not set
        studies:
          heads: [l1, mse, huber, dex, dldl_v2, or, corn]
          methods: [supcon, lde, ranksim, ordinal_entropy, rnc_plus]
          ordinality: [l1, supcon(l1), rnc(l1)]
          spurious: [l1, rnc(l1)]
          controls: [median, untrained(l1), l1_two_views, two_stage(l1)]

# The active profile, which is what runs. `make profile PROFILE=...` replaces this block with a copy of one above.
run:
  profile: smoke
  copied_from: profile-d4aff0c0bcb7
  generated_samples: 560
  threads: 1
  datasets: [agedb, imdb_wiki, tuab, mpiifacegaze, skyfinder]
  studies: [heads, methods, ordinality, corruption, data_efficiency, transfer, zero_shot, spurious, ablation, controls]
  seeds: [0]
  corruption_samples: 32
  recipe: {epochs: 15, batch_size: 64}
  rates: {rnc: 0.1, l1: 0.03, l1_two_views: 0.03, mse: 0.01, dex: 0.03, dldl_v2: 0.03, or: 0.01, corn: 0.5, lde: 0.1, l2cs: 0.003, simclr: 0.1, supcon: 0.1, dino: 0.3, lds_fds: 0.03, ranksim: 0.03, ordinal_entropy: 0.03, finetune: 0.01, rnc_regulariser: 0.03, similarity=l1: 0.005, tau=0.5: 0.02}
  weights: {ranksim: 0.01, ordinal_entropy: 0.1, rnc_regulariser: 1}
  search:
    rates: [0.01, 0.1]
    epochs: 3
  heads:
    epochs: 20
    batch_size: 64
    final_share: 0.008
    weight_decay: 0
    views: 2
    rates: [0.001, 0.01, 0.1, 1.0]
  setups:
    agedb:
      encoder: small_cnn
      views: {size: 32}
      labels: {bin_width: 4, standardise: true}
      studies:
        heads: [l1]
        methods: [lds_fds]
        corruption: [l1, rnc(l1)]
        transfer:
          imdb_wiki_to_agedb: {source: imdb_wiki}
        ablation: [positives=0.5, similarity=cosine, similarity=l1, scheme=finetune, scheme=regulariser, tau=0.5, batch_size=32, augmentation=none, projection=32]
        controls: [median, untrained(l1)]
    imdb_wiki:
      encoder: small_cnn
      views: {size: 32}
      labels: {bin_width: 4, standardise: true}
      studies:
        data_efficiency: [128]
        zero_shot:
          ages_40_to_55:
            held_out: [[40, 55]]
        controls: [median, untrained(l1)]
    tuab:
      prepare:
        channels: [Fp1, Fp2, C3, C4, P3, P4, O1, O2]
        max_seconds: 24
        window_seconds: 3
        sampling_rate: 100
        low_hz: 1
        high_hz: 40
        autoreject_folds: 3
        autoreject_interpolate: [2]
        autoreject_consensus: [0.5, 0.75]
        val_share: 0.15
        test_share: 0.2
      encoder: small_cnn1d
      views: {size: 256}
      labels: {bin_width: 4, standardise: true}
      studies:
        heads: [l1]
        corruption: [l1, rnc(l1)]
        controls: [median, untrained(l1)]
    mpiifacegaze:
      prepare: {stored_size: 36}
      encoder: small_cnn
      views: {size: 32, flip: 0, min_area: 0.8}
      labels: {bin_width: 3, standardise: true}
      studies:
        heads: [l1]
        methods: [simclr, dino, l2cs]
        ordinality: [l1, rnc(l1)]
        controls: [median, untrained(l1)]
    skyfinder:
      prepare:
        cameras: [1093, 4795, 8438]
        val_share: 0.15
        test_share: 0.15
      encoder: small_cnn
      views: {size: 32}
      labels: {bin_width: 2, standardise: true}
      plus: {epochs: 15, size: 32}
      studies:
        heads: [l1, mse, huber, dex, dldl_v2, or, corn]
        methods: [supcon, lde, ranksim, ordinal_entropy, rnc_plus]
        ordinality: [l1, supcon(l1), rnc(l1)]
        spurious: [l1, rnc(l1)]
        controls: [median, untrained(l1), l1_two_views, two_stage(l1)]
