// Photons in whole rooms, in air, with Geant4's Livermore physics. Electrons are not followed.
//
// It reads one room from stdin, and prints a line that starts with RESULT. Lengths are in m and
// energies in keV.
//
//   material NAME DENSITY N (Z SHARE)...   g/cm3, and shares of the mass. One is called air
//   box NAME MOTHER X Y Z DX DY DZ         MOTHER is the number of an earlier solid, or -1
//   tube NAME MOTHER X Y Z R LENGTH AXIS   along x (0) or z (2); the centre is in the mother's frame
//   source X Y Z R LENGTH                  an upright tube, or a point
//   line ENERGY CHANCE FACTOR              how often to emit it, and what each then counts for
//   worth N (ENERGY VALUE)...              what a photon is worth
//   sphere X Y Z R AX AY AZ COSINE         tallies track length, of photons that come from a cone
//   cells X Y Z NX NY SIDE HEIGHT          tallies it in a layer of cells, from its low corner
//   importance X Y Z VALUE                 holds where this is the nearest such point
//   run ERROR SECONDS SEED                 until every sphere has that relative error, or time is up
//
// With no importance the run is analogue. With it, photons are split and rouletted.

#include <G4Box.hh>
#include <G4EmLivermorePhysics.hh>
#include <G4EmParameters.hh>
#include <G4Event.hh>
#include <G4Gamma.hh>
#include <G4LogicalVolume.hh>
#include <G4NistManager.hh>
#include <G4PVPlacement.hh>
#include <G4RandomDirection.hh>
#include <G4RunManager.hh>
#include <G4StepLimiterPhysics.hh>
#include <G4SteppingManager.hh>
#include <G4SystemOfUnits.hh>
#include <G4Tubs.hh>
#include <G4UserEventAction.hh>
#include <G4UserLimits.hh>
#include <G4UserStackingAction.hh>
#include <G4UserSteppingAction.hh>
#include <G4VModularPhysicsList.hh>
#include <G4VUserDetectorConstruction.hh>
#include <G4VUserPrimaryGeneratorAction.hh>

#include <algorithm>
#include <ctime>
#include <iostream>
#include <numeric>
#include <vector>

#include "input.hh"

namespace {

constexpr double LOWEST = 15 * keV;
using Numbers = std::vector<double>;

struct Solid {
  std::string material;
  int mother;
  G4VSolid* shape;
  G4Transform3D pose;
};

struct Sphere {
  G4ThreeVector centre, axis;
  double radius, cosine;
};

// Sums over histories, and of their squares.
struct Tally {
  double history = 0, sum = 0, squares = 0;
  double error(double n) const { return sum ? sqrt(std::max(squares / (sum * sum) - 1 / n, 0.0)) : 1; }
};

std::vector<Solid> solids;
std::vector<Sphere> spheres;
std::vector<std::pair<G4ThreeVector, double>> importances;
std::vector<Tally> tallies;  // the spheres', and then the cells'
std::vector<size_t> touched;
Numbers energies, chances, factors, worthEnergies, worths;
G4ThreeVector source, corner;
double sourceRadius, sourceLength, factor, side, height;
int columns = 0, rows = 0;

double worth(double e) {
  size_t i = std::upper_bound(worthEnergies.begin(), worthEnergies.end(), e) - worthEnergies.begin();
  i = std::clamp<size_t>(i, 1, worths.size() - 1);
  double share = (e - worthEnergies[i - 1]) / (worthEnergies[i] - worthEnergies[i - 1]);
  return worths[i - 1] + share * (worths[i] - worths[i - 1]);
}

void add(size_t index, double value) {
  if (!tallies[index].history) touched.push_back(index);
  tallies[index].history += value;
}

void scoreCells(const G4ThreeVector& from, const G4ThreeVector& along, double length, double value) {
  const G4ThreeVector start = from - corner, size(columns * side, rows * side, height);
  double t = 0;
  for (int i = 0; i < 3; ++i) {
    double a = -start[i] / along[i], b = (size[i] - start[i]) / along[i];
    t = std::max(t, std::min(a, b)), length = std::min(length, std::max(a, b));
  }
  while (t < length - 1 * nm) {
    const G4ThreeVector at = start + (t + 1 * nm) * along;
    int column = std::clamp(int(at.x() / side), 0, columns - 1), row = std::clamp(int(at.y() / side), 0, rows - 1);
    double next = std::min({((column + (along.x() > 0)) * side - start.x()) / along.x(),
                            ((row + (along.y() > 0)) * side - start.y()) / along.y(), length});
    next = std::max(next, t + 1 * nm);
    add(spheres.size() + row * columns + column, value * (next - t) / (side * side * height));
    t = next;
  }
}

struct Geometry : G4VUserDetectorConstruction {
  G4UserLimits near{0.4 * m};  // Short steps in the air, so that photons are split on their way.

  G4VPhysicalVolume* Construct() override {
    auto* air = G4Material::GetMaterial("air");
    auto* world = new G4LogicalVolume(new G4Box("world", 1 * km, 1 * km, 1 * km), air, "world");
    if (!importances.empty()) world->SetUserLimits(&near);
    std::vector<G4LogicalVolume*> volumes;
    for (const Solid& solid : solids) {
      volumes.push_back(new G4LogicalVolume(solid.shape, G4Material::GetMaterial(solid.material), "solid"));
      auto* mother = solid.mother < 0 ? world : volumes[solid.mother];
      auto* placed = new G4PVPlacement(solid.pose, volumes.back(), "solid", mother, false, 0);
      if (placed->CheckOverlaps(200, 1 * um, false)) exit(3);
    }
    return new G4PVPlacement(nullptr, {}, world, "world", nullptr, false, 0);
  }
};

struct Source : G4VUserPrimaryGeneratorAction {
  void GeneratePrimaries(G4Event* event) override {
    size_t line = std::lower_bound(chances.begin(), chances.end() - 1, G4UniformRand()) - chances.begin();
    factor = factors[line];
    G4ThreeVector offset;
    offset.setRhoPhiZ(sourceRadius * sqrt(G4UniformRand()) + 1 * nm, CLHEP::twopi * G4UniformRand(),
                      sourceLength * (G4UniformRand() - 0.5));
    auto* photon = new G4PrimaryParticle(G4Gamma::Definition());
    photon->SetMomentumDirection(G4RandomDirection());
    photon->SetKineticEnergy(energies[line]);
    auto* vertex = new G4PrimaryVertex(source + offset, 0);
    vertex->SetPrimary(photon);
    event->AddPrimaryVertex(vertex);
  }
};

struct Stacking : G4UserStackingAction {
  G4ClassificationOfNewTrack ClassifyNewTrack(const G4Track* track) override {
    return track->GetDefinition() == G4Gamma::Definition() && track->GetKineticEnergy() >= LOWEST ? fUrgent : fKill;
  }
};

struct Stepping : G4UserSteppingAction {
  void UserSteppingAction(const G4Step* step) override {
    const G4StepPoint& from = *step->GetPreStepPoint();
    const G4ThreeVector &start = from.GetPosition(), &along = from.GetMomentumDirection();
    const double length = step->GetStepLength(), weight = from.GetWeight() * factor;
    for (size_t i = 0; i < spheres.size(); ++i) {
      const Sphere& s = spheres[i];
      const G4ThreeVector offset = start - s.centre;
      double half = offset.dot(along), square = half * half + s.radius * s.radius - offset.mag2();
      if (square <= 0 || -along.dot(s.axis) < s.cosine) continue;
      double inside = std::min(sqrt(square) - half, length) - std::max(-sqrt(square) - half, 0.0);
      if (inside > 0) add(i, weight * worth(from.GetKineticEnergy()) * inside / (4 * CLHEP::pi / 3 * pow(s.radius, 3)));
    }
    if (rows) scoreCells(start, along, length, weight * worth(from.GetKineticEnergy()));
    G4Track& track = *step->GetTrack();
    if (track.GetKineticEnergy() < LOWEST) track.SetTrackStatus(fStopAndKill);
    if (!importances.empty() && track.GetTrackStatus() == fAlive && step->GetPostStepPoint()->GetStepStatus() != fGeomBoundary)
      reweigh(track);
  }

  void reweigh(G4Track& track) {
    auto nearer = [&](auto& a, auto& b) { return a.first.diff2(track.GetPosition()) < b.first.diff2(track.GetPosition()); };
    double wanted = 1 / std::min_element(importances.begin(), importances.end(), nearer)->second;
    double ratio = track.GetWeight() / wanted;
    if (ratio < 0.3) {
      track.SetWeight(wanted);
      if (G4UniformRand() > ratio) track.SetTrackStatus(fStopAndKill);
    } else if (ratio > 1.6) {
      int copies = std::min(8, int(ratio + 0.5));
      track.SetWeight(track.GetWeight() / copies);
      for (int i = 1; i < copies; ++i) {
        auto* photon = new G4DynamicParticle(G4Gamma::Definition(), track.GetMomentumDirection(), track.GetKineticEnergy());
        auto* copy = new G4Track(photon, 0, track.GetPosition());
        copy->SetWeight(track.GetWeight());
        copy->SetParentID(track.GetTrackID());
        fpSteppingManager->GetfSecondary()->push_back(copy);
      }
    }
    track.GetStep()->GetPostStepPoint()->SetWeight(track.GetWeight());
  }
};

struct Closing : G4UserEventAction {
  void EndOfEventAction(const G4Event*) override {
    for (size_t index : touched) {
      Tally& tally = tallies[index];
      tally.sum += tally.history, tally.squares += tally.history * tally.history, tally.history = 0;
    }
    touched.clear();
  }
};

G4ThreeVector readVector(double unit = m) {
  double x = read(), y = read(), z = read();
  return G4ThreeVector(x, y, z) * unit;
}

void readSolid(const std::string& kind) {
  Solid solid;
  std::cin >> solid.material >> solid.mother;
  solid.pose = G4Translate3D(readVector());
  const G4ThreeVector size = readVector();
  if (kind == "box") {
    solid.shape = new G4Box("box", size.x() / 2, size.y() / 2, size.z() / 2);
  } else {
    solid.shape = new G4Tubs("tube", 0, size.x(), size.y() / 2, 0, CLHEP::twopi);
    if (size.z() == 0) solid.pose = solid.pose * G4RotateY3D(90 * deg);
  }
  solids.push_back(solid);
}

// Print the histories, their processor time, and each tally's mean for a history with its error.
void run(G4RunManager& manager) {
  const double wanted = read(), seconds = read();
  G4Random::setTheSeed(long(read()));
  std::partial_sum(chances.begin(), chances.end(), chances.begin());
  tallies.resize(spheres.size() + rows * columns);
  manager.Initialize();
  manager.BeamOn(0);  // It builds its tables, which is not timed.
  const std::clock_t start = std::clock();
  double histories = 0, used = 0;
  auto isRough = [&](const Tally& tally) { return tally.error(histories) > wanted; };
  do {
    manager.BeamOn(50000);
    histories += 50000, used = double(std::clock() - start) / CLOCKS_PER_SEC;
  } while (used < seconds && std::any_of(tallies.begin(), tallies.end(), isRough));
  std::cout << "RESULT " << histories << " " << used;
  for (const Tally& tally : tallies) std::cout << " " << tally.sum / histories * cm2 << " " << tally.error(histories);
  std::cout << std::endl;
}

}  // namespace

int main() {
  G4RunManager manager;
  auto* physics = new G4VModularPhysicsList;
  auto* limiter = new G4StepLimiterPhysics;
  limiter->SetApplyToAll(true);
  physics->RegisterPhysics(new G4EmLivermorePhysics(0));
  physics->RegisterPhysics(limiter);
  G4EmParameters::Instance()->SetDeexcitationIgnoreCut(true);
  G4EmParameters::Instance()->SetVerbose(0);
  manager.SetUserInitialization(new Geometry);
  manager.SetUserInitialization(physics);
  manager.SetUserAction(new Source);
  manager.SetUserAction(new Stacking);
  manager.SetUserAction(new Stepping);
  manager.SetUserAction(new Closing);

  for (std::string word; std::cin >> word;) {
    if (word == "material") {
      readMaterial();
    } else if (word == "box" || word == "tube") {
      readSolid(word);
    } else if (word == "source") {
      source = readVector(), sourceRadius = read() * m, sourceLength = read() * m;
    } else if (word == "line") {
      energies.push_back(read() * keV), chances.push_back(read()), factors.push_back(read());
    } else if (word == "worth") {
      for (int count = int(read()); count--;) worthEnergies.push_back(read() * keV), worths.push_back(read());
    } else if (word == "sphere") {
      Sphere& s = spheres.emplace_back();
      s.centre = readVector(), s.radius = read() * m, s.axis = readVector(1), s.cosine = read();
    } else if (word == "cells") {
      corner = readVector(), columns = int(read()), rows = int(read()), side = read() * m, height = read() * m;
    } else if (word == "importance") {
      const G4ThreeVector at = readVector();
      importances.emplace_back(at, read());
    } else if (word == "run") {
      run(manager);
    } else {
      std::cerr << "unknown word " << word << std::endl;
      return 2;
    }
  }
}
