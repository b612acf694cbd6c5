# A 5 × 5 m arena with four drums and two low walls, after Wright et al. (2021), section 4.2.1.
# The drum in the middle, on the straight way from the start to the goal, holds the main source.
version: 1
scale: 0.05
start: [-1.8, -1.7, 0.785]
goal: [1.8, 1.6]
legend:
  outer: {drawn: black, model: wall, height: 1.2, material: concrete}
  inner: {drawn: gray, model: wall, height: 1.0, material: concrete, colour: "#8c8c96"}
  drums:
    drawn: blue
    model: drum
    filling: {name: polyethylene, density: 0.3 g/cm3}
    contents: soft waste
    noise: {angle: 20 deg}
separate: ["D*"]
sources:
  - {in: D0003, nuclide: Cs-137, activity: 400 MBq, pose: [0, 0, 0.3]}
  - {in: D0004, nuclide: Co-60, activity: 20 MBq, pose: [0, 0, 0.3]}
