# A small store behind a labyrinth, for docs/howto/entry.md. Its inside is 9.2 by 6.2 m.
version: 1
name: vault
scale: 0.1
centre: [10, 80]
start: [1.2, -0.6, 1.57]
goal: [9, 1.2]
legend:
  walls: {drawn: black, model: wall, height: 2.6, material: concrete}
  door: {drawn: orange, model: door, height: 2.1}
  window: {drawn: cyan, model: window, sill: 1.1, height: 0.6, thickness: 10 cm, material: lead_glass}
  vent: {drawn: green, model: duct, sill: 2, radius: 0.12}
  drums: {drawn: blue, model: drum, filling: water}
roof: {thickness: 0.25, material: concrete}
pipes:
  - name: drain
    along: [[3, 6.3, 2.2], [6, 6.3, 2.2], [6, 6.3, 0.2]]
    radius: 0.05
    material: {name: steel, thickness: 4 mm}
    filling: water
sources:
  - {in: D0002, nuclide: Cs-137, activity: 4 GBq, volume: body}
  - {in: D0005, nuclide: Cs-137, activity: 20 GBq, volume: body}
