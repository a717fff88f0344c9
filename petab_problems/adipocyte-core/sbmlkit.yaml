# For `sbmlkit expand`: the mouse sites that the model's variables stand for, after Lövfors et al. 2023.
# A site ending in _P0 is a whole protein, or a member of a complex.
sites: site_map.tsv
# Each condition rests before its stimulus, for as long as this parameter says.
stimulus_time: rest
