BEGIN TRANSACTION;
CREATE TABLE containers (
    visit INTEGER NOT NULL, number INTEGER NOT NULL, id TEXT, x REAL, y REAL, z REAL, yaw REAL,
    weight REAL, state TEXT, is_visited INTEGER, seconds REAL, strength REAL, deviation REAL,
    radius REAL, length REAL, plate TEXT, PRIMARY KEY (visit, number));
INSERT INTO "containers" VALUES(1,0,'D1',1.0,2.0,0.44,0.0,1.0,'seen',1,4.0,900.0,30.0,0.29,0.88,'side');
CREATE TABLE counts (
    visit INTEGER NOT NULL, x REAL, y REAL, z REAL, ax REAL, ay REAL, az REAL,
    counts REAL, seconds REAL);
INSERT INTO "counts" VALUES(1,1.6,2.0,0.3,-1.0,0.0,0.0,4000.0,4.0);
CREATE TABLE views (
    visit INTEGER NOT NULL, number INTEGER NOT NULL, photograph BLOB, surface BLOB,
    PRIMARY KEY (visit, number));
INSERT INTO "views" VALUES(1,0,X'',X'934E554D5059010076007B276465736372273A20273C6634272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A2028322C20312C2031292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A0000003F0000803E');
CREATE TABLE visits (
    number INTEGER PRIMARY KEY, started TEXT NOT NULL, settings TEXT NOT NULL,
    is_finished INTEGER NOT NULL, piles_done TEXT NOT NULL, doubts TEXT NOT NULL,
    grid TEXT, occupancy BLOB, piles TEXT, cloud BLOB);
INSERT INTO "visits" VALUES(1,'2026-12-25T12:28:18+00:00','{"radius": 0.29, "length": 0.88, "plate": "side", "distance": 0.9, "stride": 0.5, "quiet_turns": 4, "precision": 0.01, "longest_count": 8.0, "fwhm": 0.6632251157578453, "dead_time": 0.0, "lift": 1.0, "effective_area": 1.0}',1,'[]','[]','[[0.0, 0.0], 0.05, [1, 2]]',X'789C6348010000660065','[]',X'0000100000020040010203');
COMMIT;
PRAGMA application_id = 1736077929;
PRAGMA user_version = 2;
