"""An encoding of one's own. In a config: `encoding: examples/own_encoding.py:HandAndTop`."""

import numpy as np

from thirtyone.envs import Encoding, Field, Layout, View, env


class HandAndTop(Encoding):
    name = "hand_and_top"
    bounds = (0, 1)

    def layout(self, players: int) -> Layout:
        return Layout(Field("hand", 54), Field("top", 54), Field("knocked", 1))

    def encode(self, view: View) -> np.ndarray:
        layout = self.layout(view.players)
        observation = np.zeros(layout.size, np.float32)
        fields = layout.split(observation)
        fields["hand"][list(view.hand)] = 1
        fields["top"][list(view.discard_pile[-1:])] = 1
        fields["knocked"][0] = view.knocker is not None
        return observation


if __name__ == "__main__":
    game = env(encoding=HandAndTop)
    game.reset(seed=0)
    print("cards in view:", game.observe("player_0")["observation"].sum())
