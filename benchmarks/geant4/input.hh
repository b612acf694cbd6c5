// Reading numbers and materials from stdin.

#pragma once

#include <G4NistManager.hh>
#include <G4SystemOfUnits.hh>

#include <iostream>

inline double read() {
  double number;
  std::cin >> number;
  return number;
}

inline void readMaterial() {
  std::string name;
  std::cin >> name;
  double density = read() * g / cm3;
  int count = int(read());
  auto* material = new G4Material(name, density, count);
  while (count--) {
    G4Element* element = G4NistManager::Instance()->FindOrBuildElement(int(read()));
    material->AddElement(element, read());
  }
}
