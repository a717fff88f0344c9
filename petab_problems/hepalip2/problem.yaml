# Group means and SDs of 5-6 mice: van Riel et al., Front Bioeng Biotechnol 8:536957, Figures 2 and 3.
format_version: 1
parameter_file: parameters.tsv
problems:
- sbml_files: [model.xml]
  condition_files: [conditions.tsv]
  observable_files: [observables.tsv]
  measurement_files: [measurements.tsv]
