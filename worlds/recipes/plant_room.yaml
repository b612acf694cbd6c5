# A 19 × 16 m plant room with a mezzanine 3 m up, after Wright et al. (2021), section 4.2.3.
# The sources have the paper's strengths. A concrete shield parts the first two from the others.
version: 1
unit: mm
start: [-2, -6.3, 1.57]
goal: [-1.5, 6]
parts:
  "wall_*": {material: concrete, colour: "#c8c8c0"}
  "shield_*": {material: concrete, colour: "#8c8c96"}
  "plinth_*": concrete
  "vessel_*": {material: {name: stainless_steel, thickness: 6 mm}, colour: "#b4c3d2"}
  "pipe_*": {material: {name: steel, thickness: 4 mm, filling: water}, colour: "#3c8c50"}
  "pump_*": {material: {name: steel, thickness: 10 mm}, colour: "#2f5fa0"}
  cabinet: {material: {name: steel, thickness: 2 mm}, colour: "#5a6470"}
  deck: {material: steel, colour: "#6e7378"}
  "column_*": {material: {name: steel, thickness: 10 mm}, colour: "#6e7378"}
  "stair_*": {material: steel, colour: "#e6b419"}
  "rail_*": {material: none, colour: "#e6b419"}
sources:
  - {in: vessel_1, nuclide: Cs-137, rate_at_1m: 5000 cps, pose: [-3.5, -1, 0.5]}
  - {in: vessel_2, nuclide: Cs-137, rate_at_1m: 900 cps, pose: [-6.5, 5.8, 0.5]}
  - {in: vessel_3, nuclide: Cs-137, rate_at_1m: 500 cps, pose: [5.5, -3.5, 0.5]}
  - {in: pump_2, nuclide: Cs-137, rate_at_1m: 200 cps}
