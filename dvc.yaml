# The graph. runs.yaml lists the stages of each group; `make profile` derives it from params.yaml.
#
# `plan` writes one job file per stage, which holds that stage's settings, the checksums of the code that it
# imports and the versions of its libraries. So each stage depends on its job file and its data, and reruns only
# when they change. A stage's `origin` records its commit and machine, and only the report depends on it.
vars:
  - runs.yaml

stages:
  plan:
    foreach: ["${profile}"]
    do:
      desc: Check every setting and write the job files
      cmd: python -m stages plan
      deps: [params.yaml, runs.yaml, requirements.txt, rnc, stages]
      outs: ["outputs/${item}/jobs"]

  generate:
    foreach: ${generate}
    do:
      desc: Write a generated miniature in the dataset's own layout
      cmd: &run python -m stages ${item.job}
      deps: ["${item.job}"]
      outs: ["${item.out}"]

  survey:
    foreach: ${survey}
    do:
      desc: List a local source, so that a change in it is noticed
      cmd: *run
      always_changed: true
      deps: ["${item.job}"]
      outs: ["${item.out}"]

  download:
    foreach: ${download}
    do: &download
      desc: Fetch a dataset into data/downloads/ and write its manifest
      cmd: *run
      deps: ["${item.job}", "${item.source}"]
      outs: ["${item.out}"]

  # Each `_private` group is its twin for datasets that `dvc push` must leave out: see datasets.<name>.push.
  download_private:
    foreach: ${download_private}
    do:
      <<: *download
      outs: ["${item.out}": {push: false}]

  prepare:
    foreach: ${prepare}
    do: &prepare
      desc: Write the sample store and its data card
      cmd: *run
      deps: ["${item.job}", "${item.source}", "${item.manifest}"]
      outs: ["${item.out}", "${item.card}", "${item.origin}"]

  prepare_private:
    foreach: ${prepare_private}
    do:
      <<: *prepare
      outs: ["${item.out}": {push: false}, "${item.card}": {push: false}, "${item.origin}"]

  search:
    foreach: ${search}
    do:
      desc: Choose a learning rate on validation
      cmd: *run
      deps: ["${item.job}", "${item.store}", "${item.start}"]
      outs: ["${item.out}", "${item.origin}"]

  pretrain:
    foreach: ${pretrain}
    do:
      desc: Train an encoder without a head
      cmd: *run
      deps: ["${item.job}", "${item.store}", "${item.rate}"]
      outs: ["${item.out}", "${item.origin}"]

  baselines:
    foreach: ${baselines}
    do:
      desc: Train an encoder and a head end to end
      cmd: *run
      deps: ["${item.job}", "${item.store}", "${item.rate}"]
      outs: ["${item.out}", "${item.origin}"]

  finetune:
    foreach: ${finetune}
    do:
      desc: Go on training an encoder, with an L1 head
      cmd: *run
      deps: ["${item.job}", "${item.store}", "${item.rate}", "${item.start}"]
      outs: ["${item.out}", "${item.origin}"]

  heads:
    foreach: ${heads}
    do:
      desc: Fit heads on a frozen encoder
      cmd: *run
      deps: ["${item.job}", "${item.store}", "${item.start}"]
      outs: ["${item.out}", "${item.origin}"]

  evaluate:
    foreach: ${evaluate}
    do: &evaluate
      desc: Measure a dataset's models on its test samples
      cmd: *run
      deps: ["${item.job}", "${item.store}", "${item.models}"]
      outs: ["${item.out}", "${item.origin}"]

  evaluate_private:
    foreach: ${evaluate_private}
    do:
      <<: *evaluate
      outs: ["${item.out}": {push: false}, "${item.origin}"]

  report:
    foreach: ${report}
    do:
      desc: Write every table and figure
      cmd: *run
      deps: ["${item.job}", "${item.findings}", "${item.origins}"]
      outs:
        - ${item.out}/results.csv
        - ${item.out}/datasets.csv
        - ${item.out}/provenance.json
        - ${item.out}/about.md
        - ${item.out}/report.html
        - ${item.out}/tables
        - ${item.out}/figures
        - ${item.out}/plots
      metrics:
        - ${item.out}/metrics.json: {cache: false}

plots:
  - results/${profile}/plots/heads.csv:
      template: results/${profile}/plots/bars.vl.json
      title: Test error of each head
      x: error
      y: method
  - results/${profile}/plots/ablation.csv:
      template: results/${profile}/plots/bars.vl.json
      title: Ablations
      x: error
      y: setting
  - results/${profile}/plots/corruption.csv:
      template: results/${profile}/plots/curves.vl.json
      title: Error under corruption
      x: severity
      y: error
  - results/${profile}/plots/data_efficiency.csv:
      template: results/${profile}/plots/curves.vl.json
      title: Error with less training data
      x: training_size
      y: error
