"""One match of random legal play in the PettingZoo environment."""

from thirtyone.envs import env

game = env(players=4, rules="scat", render_mode="ansi")
game.reset(seed=1)
for agent in game.possible_agents:
    game.action_space(agent).seed(1)

for agent in game.agent_iter():
    observation, reward, terminated, truncated, info = game.last()
    if terminated or truncated:
        print(f"{agent} leaves with {reward:+.2f}")
        game.step(None)
    else:
        game.step(game.action_space(agent).sample(observation["action_mask"]))

print(game.render())
