# Synthetic data of the example in van Riel et al. 2013, Interface Focus 3:20120084.
# k2 to k5 have narrow priors at the values given there.
format_version: 1
parameter_file: parameters.tsv
problems:
- sbml_files: [model.xml]
  condition_files: [conditions.tsv]
  observable_files: [observables.tsv]
  measurement_files: [measurements.tsv]
