# The raw card planes and all 61 actions. It learns far more slowly than the default encoding, as it must
# find out for itself what a hand is worth and that suits are alike.
encoding: cards
total_steps: 3e7
net_arch: [256, 128]
