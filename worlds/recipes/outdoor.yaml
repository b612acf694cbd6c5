# 48 × 36 m of rolling ground, with a mound and a bank that shield. One source lies on the straight
# way from the start to the goal, and three more lie anywhere.
version: 1
scale: 0.5
height: 5
steepest: 12 deg
origin: {latitude: 49.23 deg, longitude: 16.57 deg, elevation: 280}
start: [-14, 0, 0]
goal: [14, 0]
trees: {per_hectare: 150}
rocks: {per_hectare: 150}
sources:
  - {at: [0, 0], nuclide: Cs-137, activity: 400 MBq}
  - {count: 3, nuclide: Co-60, activity: 40 MBq}
