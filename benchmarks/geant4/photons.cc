// Photon transport through shields in a vacuum, with Geant4's Livermore physics.
//
// It reads cases from stdin, and answers each `run` with a line that starts with RESULT.
// Lengths are in m and energies in keV. The source is at the origin.
//
//   material NAME DENSITY N (Z SHARE)...   g/cm3, and shares of the mass
//   sphere NAME R | tube NAME R LENGTH     centred; each one lies inside the one before
//   wall NAME X THICKNESS SIDE ANGLE       a square slab through (X, 0, 0), turned about z
//   fill R LENGTH                          the source fills this tube
//   line ENERGY CHANCE FACTOR              how often to emit it, and what each then counts for
//   levels N DEPTH...                      radii, or depths along the first wall's normal
//   step LENGTH                            the longest step in a shield
//   score ladder NODES | sphere R | band R HALF_HEIGHT | disc X R
//   worth N (ENERGY VALUE)...              what a photon is worth to the last three scores
//   run HISTORIES SEED
//
// `ladder` scores each photon when its line of descent first passes each level. That is what
// leaves a bare sphere of that radius, so one run serves every thickness.
//
// Deep shields are reached by splitting and roulette, towards the mean weight that has passed each
// level so far. Electrons under 1.5 MeV, whose bremsstrahlung is slight, are not followed.

#include <G4Box.hh>
#include <G4Electron.hh>
#include <G4EmCalculator.hh>
#include <G4EmLivermorePhysics.hh>
#include <G4EmParameters.hh>
#include <G4Event.hh>
#include <G4Gamma.hh>
#include <G4LogicalVolume.hh>
#include <G4NistManager.hh>
#include <G4Orb.hh>
#include <G4PVPlacement.hh>
#include <G4RandomDirection.hh>
#include <G4RunManager.hh>
#include <G4StepLimiterPhysics.hh>
#include <G4SteppingManager.hh>
#include <G4SystemOfUnits.hh>
#include <G4Tubs.hh>
#include <G4UserLimits.hh>
#include <G4UserStackingAction.hh>
#include <G4UserSteppingAction.hh>
#include <G4VModularPhysicsList.hh>
#include <G4VUserDetectorConstruction.hh>
#include <G4VUserPrimaryGeneratorAction.hh>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <vector>

#include "input.hh"

namespace {

constexpr double LOWEST = 15 * keV;
constexpr int BATCHES = 20;
using Numbers = std::vector<double>;

struct Shape {
  std::string kind, material;
  double a = 0, b = 0, c = 0, angle = 0;
  G4ThreeVector at;
};

struct Case {
  std::vector<Shape> shapes;
  Numbers energies, chances, factors, levels, worthEnergies, worths;
  std::string score;
  double scoreA = 0, scoreB = 0, fillRadius = 0, fillLength = 0, step = 1 * km;
  int nodes = 0;

  // While it runs.
  long histories = 0, event = 0;
  double energy = 0, factor = 0;
  Numbers passed, tallies;  // tallies[batch][column]
  size_t columns = 0;

  double& tally(size_t column) { return tallies[event * BATCHES / histories * columns + column]; }

  size_t level(const G4ThreeVector& at) const {
    const Shape& first = shapes[0];
    double depth = at.mag();
    if (first.kind == "wall")
      depth = (at.x() - first.a) * cos(first.angle) + at.y() * sin(first.angle) + first.b / 2;
    return std::upper_bound(levels.begin(), levels.end(), depth) - levels.begin();
  }

  double worth(double e) const {
    size_t i = std::upper_bound(worthEnergies.begin(), worthEnergies.end(), e) - worthEnergies.begin();
    i = std::clamp<size_t>(i, 1, worths.size() - 1);
    double share = (e - worthEnergies[i - 1]) / (worthEnergies[i] - worthEnergies[i - 1]);
    return worths[i - 1] + share * (worths[i] - worths[i - 1]);
  }

  // Return the fluence that a straight step of weight 1 adds to the score.
  double fluence(const G4ThreeVector& from, const G4ThreeVector& along, double length) const {
    if (score == "disc") {
      double t = (scoreA - from.x()) / along.x();
      bool hits = t > 0 && t <= length && (from + t * along).perp(G4ThreeVector(1, 0, 0)) < scoreB;
      return hits ? 1 / (std::abs(along.x()) * CLHEP::pi * scoreB * scoreB) : 0;
    }
    double half = from.dot(along), square = half * half + scoreA * scoreA - from.mag2();
    if (square <= 0) return 0;
    // The mean fluence over a surface: each crossing counts 1 / cosine, to a limit at the rim.
    double root = sqrt(square), cosine = root / scoreA < 0.1 ? 0.05 : root / scoreA;
    double height = score == "band" ? scoreB : scoreA, sum = 0;
    for (double t : {-half - root, -half + root})
      if (t > 0 && t <= length && std::abs(from.z() + t * along.z()) <= height) sum += 1 / cosine;
    return sum / (4 * CLHEP::pi * scoreA * height);
  }
} current;

struct History : G4VUserTrackInformation {
  bool collided = false;
  size_t reached = 0;  // levels passed by this track or its ancestors
};

struct Geometry : G4VUserDetectorConstruction {
  G4UserLimits limits;

  G4VPhysicalVolume* Construct() override {
    auto* vacuum = G4NistManager::Instance()->FindOrBuildMaterial("G4_Galactic");
    auto* world = new G4LogicalVolume(new G4Box("world", 1 * km, 1 * km, 1 * km), vacuum, "world");
    auto* mother = world;
    // A speck of each material, far away. Geant4 crashes if one falls out of use and comes back.
    for (G4Material* material : *G4Material::GetMaterialTable())
      new G4PVPlacement(nullptr, {material->GetIndex() * m, 0, 900 * m},
                        new G4LogicalVolume(new G4Orb("speck", 1 * um), material, "speck"), "speck", world, false, 0);
    limits.SetMaxAllowedStep(current.step);
    for (const Shape& shape : current.shapes) {
      G4VSolid* solid;
      if (shape.kind == "sphere") solid = new G4Orb("shape", shape.a);
      else if (shape.kind == "tube") solid = new G4Tubs("shape", 0, shape.a, shape.b / 2, 0, CLHEP::twopi);
      else solid = new G4Box("shape", shape.b / 2, shape.c / 2, shape.c / 2);
      auto* volume = new G4LogicalVolume(solid, G4Material::GetMaterial(shape.material), "shape");
      volume->SetUserLimits(&limits);
      G4Transform3D pose = G4Translate3D(shape.at) * G4RotateZ3D(shape.angle);
      new G4PVPlacement(pose, volume, "shape", mother, false, 0);
      if (shape.kind == "sphere" || shape.kind == "tube") mother = volume;
    }
    return new G4PVPlacement(nullptr, {}, world, "world", nullptr, false, 0);
  }
};

struct Source : G4VUserPrimaryGeneratorAction {
  void GeneratePrimaries(G4Event* event) override {
    Case& c = current;
    c.event = event->GetEventID();
    size_t line = std::lower_bound(c.chances.begin(), c.chances.end() - 1, G4UniformRand()) - c.chances.begin();
    c.energy = c.energies[line];
    c.factor = c.factors[line];
    G4ThreeVector direction = G4RandomDirection(), at;
    if (c.score == "disc") {
      // Forwards only, since nothing behind can scatter. Half go into a cone just round the disc.
      double edge = cos(atan(1.1 * c.scoreB / c.scoreA)), u = G4UniformRand();
      bool inside = G4UniformRand() < 0.5;
      double cosine = inside ? edge + (1 - edge) * u : edge * sqrt(u);
      c.factor *= inside ? 1 - edge : edge * edge / (2 * cosine);
      double sine = sqrt(1 - cosine * cosine), turn = CLHEP::twopi * G4UniformRand();
      direction = {cosine, sine * cos(turn), sine * sin(turn)};
    }
    if (c.fillRadius > 0)
      at.setRhoPhiZ(c.fillRadius * sqrt(G4UniformRand()), CLHEP::twopi * G4UniformRand(),
                    c.fillLength * (G4UniformRand() - 0.5));
    auto* photon = new G4PrimaryParticle(G4Gamma::Definition());
    photon->SetMomentumDirection(direction);
    photon->SetKineticEnergy(c.energy);
    auto* vertex = new G4PrimaryVertex(at, 0);
    vertex->SetPrimary(photon);
    event->AddPrimaryVertex(vertex);
  }
};

struct Stacking : G4UserStackingAction {
  G4ClassificationOfNewTrack ClassifyNewTrack(const G4Track* track) override {
    double least = track->GetDefinition() == G4Electron::Definition() ? 1.5 * MeV
                   : track->GetDefinition() == G4Gamma::Definition()  ? LOWEST : 0;
    return track->GetKineticEnergy() < least ? fKill : fUrgent;
  }
};

struct Stepping : G4UserSteppingAction {
  void UserSteppingAction(const G4Step* step) override {
    G4Track* track = step->GetTrack();
    if (!track->GetUserInformation()) track->SetUserInformation(new History);
    auto& history = *static_cast<History*>(track->GetUserInformation());
    const bool isPhoton = track->GetDefinition() == G4Gamma::Definition();
    const size_t level = current.level(track->GetPosition());
    if (isPhoton) score(*step, history, level);
    if (step->GetPostStepPoint()->GetProcessDefinedStep()->GetProcessType() == fElectromagnetic)
      history.collided = true;
    for (const G4Track* child : *step->GetSecondaryInCurrentStep())
      child->SetUserInformation(new History(history));
    if (!isPhoton || track->GetTrackStatus() != fAlive) return;
    if (track->GetKineticEnergy() < LOWEST || (current.nodes && level == current.levels.size()))
      track->SetTrackStatus(fStopAndKill);
    else if (step->GetPostStepPoint()->GetStepStatus() != fGeomBoundary && level > 0)
      reweigh(*track, history, level);
  }

  // Columns: for a ladder, [level][node]; else the uncollided fluence, and all photons' worth.
  static void score(const G4Step& step, History& history, size_t level) {
    Case& c = current;
    const G4StepPoint& from = *step.GetPreStepPoint();
    const double weight = from.GetWeight(), energy = from.GetKineticEnergy();
    for (; history.reached < level; ++history.reached) {
      c.passed[history.reached] += weight;
      if (!c.nodes || !history.collided) continue;
      // Shared between two nodes, which are evenly spaced in log energy up to the source's.
      double at = std::min(log(energy / LOWEST) / log(c.energy / LOWEST), 1 - 1e-12) * (c.nodes - 1);
      size_t column = history.reached * c.nodes + size_t(at);
      c.tally(column) += weight * (1 - fmod(at, 1));
      c.tally(column + 1) += weight * fmod(at, 1);
    }
    if (c.nodes) return;
    double fluence = c.fluence(from.GetPosition(), from.GetMomentumDirection(), step.GetStepLength());
    if (fluence == 0) return;
    fluence *= weight * c.factor;
    c.tally(0) += history.collided ? 0 : fluence;
    c.tally(1) += fluence * c.worth(energy);
  }

  void reweigh(G4Track& track, const History& history, size_t level) {
    // In a ladder, the deeper half gets fewer photons: it matters less, and costs as much.
    double thinning = current.nodes && 3 * level > 2 * current.levels.size() ? 2.5 : 1;
    double wanted = thinning * current.passed[level - 1] / (current.event + 1);
    double ratio = track.GetWeight() / wanted;
    if (ratio < 0.4) {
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
        copy->SetUserInformation(new History(history));
        fpSteppingManager->GetfSecondary()->push_back(copy);
      }
    }
    track.GetStep()->GetPostStepPoint()->SetWeight(track.GetWeight());
  }
};

void run(G4RunManager& manager) {
  Case& c = current;
  c.histories = long(read());
  G4Random::setTheSeed(long(read()));
  c.columns = c.nodes ? c.levels.size() * c.nodes : 2;
  c.tallies.assign(BATCHES * c.columns, 0);
  c.passed.assign(c.levels.size(), 0);
  std::partial_sum(c.chances.begin(), c.chances.end(), c.chances.begin());
  static bool started = false;
  if (started) manager.ReinitializeGeometry(true);
  started = true;
  manager.Initialize();
  manager.BeamOn(c.histories);
  double mu = 0;
  const G4Material* material = G4Material::GetMaterial(c.shapes[0].material);
  for (const char* process : {"phot", "compt", "conv", "Rayl"})
    mu += G4EmCalculator().ComputeCrossSectionPerVolume(c.energies[0], "gamma", process, material->GetName());
  // Geant4's own coefficient for the first line and shape, then each batch's mean for a history.
  std::cout << "RESULT " << mu * m;
  for (double sum : c.tallies) std::cout << " " << sum * BATCHES / c.histories * (c.nodes ? 1 : cm2);
  std::cout << std::endl;
  current = Case();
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
  G4EmParameters::Instance()->SetGeneralProcessActive(false);
  G4EmParameters::Instance()->SetVerbose(0);
  G4EmParameters::Instance()->SetMscStepLimitType(fMinimal);
  manager.SetUserInitialization(new Geometry);
  manager.SetUserInitialization(physics);
  manager.SetUserAction(new Source);
  manager.SetUserAction(new Stacking);
  manager.SetUserAction(new Stepping);

  Case& c = current;
  for (std::string word; std::cin >> word;) {
    if (word == "material") {
      readMaterial();
    } else if (word == "sphere" || word == "tube" || word == "wall") {
      Shape shape{word};
      std::cin >> shape.material;
      shape.a = read() * m;
      if (word != "sphere") shape.b = read() * m;
      if (word == "wall") shape.c = read() * m, shape.angle = read(), shape.at.setX(shape.a);
      c.shapes.push_back(shape);
    } else if (word == "fill") {
      c.fillRadius = read() * m, c.fillLength = read() * m;
    } else if (word == "line") {
      c.energies.push_back(read() * keV), c.chances.push_back(read()), c.factors.push_back(read());
    } else if (word == "levels") {
      for (int count = int(read()); count--;) c.levels.push_back(read() * m);
    } else if (word == "step") {
      c.step = read() * m;
    } else if (word == "worth") {
      for (int count = int(read()); count--;) c.worthEnergies.push_back(read() * keV), c.worths.push_back(read());
    } else if (word == "score") {
      std::cin >> c.score;
      if (c.score == "ladder") c.nodes = int(read());
      else c.scoreA = read() * m;
      if (c.score == "band" || c.score == "disc") c.scoreB = read() * m;
    } else if (word == "run") {
      run(manager);
    } else {
      std::cerr << "unknown word " << word << std::endl;
      return 2;
    }
  }
}
