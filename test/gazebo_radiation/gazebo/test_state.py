"""Gazebo's state service, which under load may answer with only what has changed."""

from gazebo_radiation.gazebo.streams import Streams

FALLING = "".join(
    f'<model name="ball{n}"><pose>{n} 0 0 0 0 0</pose><link name="body"/></model>' for n in range(3)
)
STILL = '<model name="post"><static>true</static><link name="body"/></model>'


def test_the_state_of_a_fast_world_always_holds_the_models_that_stand_still(live):
    live.start_gazebo(f'<sdf version="1.9"><world name="w">{FALLING}{STILL}</world></sdf>')
    streams = Streams(live.client.world)  # With a subscriber, Gazebo makes states of changes too.
    live.client.set_pace(50, 0.01, gravity=0.001)
    live.client.play()

    found = {frozenset(live.client.state().models) for _ in range(60)}
    streams.close()

    assert found == {frozenset(["ball0", "ball1", "ball2", "post"])}
