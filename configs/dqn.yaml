# Masked double duelling DQN, by self-play.
algorithm: dqn
total_steps: 3e6
