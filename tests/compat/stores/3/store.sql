PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE entries (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    branch        TEXT NOT NULL,
    head          TEXT NOT NULL,
    agent         TEXT NOT NULL,
    state         TEXT NOT NULL DEFAULT 'queued',
    reason        TEXT,
    files         TEXT NOT NULL DEFAULT '[]',
    with_entries  TEXT NOT NULL DEFAULT '[]',
    log           TEXT,
    waiting_for   TEXT,
    landed_commit TEXT,
    landed_on     TEXT,
    fork          TEXT,
    priority      INTEGER NOT NULL DEFAULT 0,
    summary       TEXT,
    meta          TEXT NOT NULL DEFAULT '{}',
    intents       TEXT NOT NULL DEFAULT '[]',
    checks        TEXT NOT NULL DEFAULT '[]',
    detail        TEXT,
    reverts       INTEGER REFERENCES entries,
    enqueued_at   INTEGER NOT NULL,
    settled_at    INTEGER,
    tried         INTEGER NOT NULL DEFAULT 0,
    hinted        INTEGER NOT NULL DEFAULT 0
, target INTEGER NOT NULL DEFAULT 1, lands_again INTEGER REFERENCES entries, resolved TEXT NOT NULL DEFAULT '[]');
INSERT INTO entries VALUES(1,'first','f0cd3452a12b8d4a4097f51e6e4253ca946e89c6','ann','landed',NULL,'[]','[]',NULL,NULL,'f0cd3452a12b8d4a4097f51e6e4253ca946e89c6','d770d92b376aeeca038377e6d58dc0ea665e7da9','d770d92b376aeeca038377e6d58dc0ea665e7da9',0,'Sum''mary, ünïcode','{"model":"m"}','[]','["gate"]',NULL,NULL,1798220558903,1798220559382,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(2,'second','03a50e0589eec38cdc4c1db6c832f11e4ff782fa','ann','landed',NULL,'[]','[]',NULL,NULL,'5726b420eafe4b780bf9be0c642256d5a9171960','f0cd3452a12b8d4a4097f51e6e4253ca946e89c6','d770d92b376aeeca038377e6d58dc0ea665e7da9',0,'Sum''mary, ünïcode','{"model":"m"}','[]','["gate"]',NULL,NULL,1798220558905,1798220559383,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(3,'bad','fb829287842d2544de199d0d25946183b24f0476','ann','rejected','gate','[]','[]','logs/red.log',NULL,NULL,NULL,'d770d92b376aeeca038377e6d58dc0ea665e7da9',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','the gate exited with status 1',NULL,1798220558906,1798220559808,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(4,'clash','fd35e32a295cb538eb218c2702c8fe4f5fad49f4','ann','rejected','conflict','["first"]','[1]',NULL,NULL,NULL,NULL,'d770d92b376aeeca038377e6d58dc0ea665e7da9',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','it conflicts with first (#1), which has landed',NULL,1798220558906,1798220559559,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(5,'cancelled','5e2ebf5083c626380b0cfa93508c41bae90322c2','ann','cancelled',NULL,'[]','[]',NULL,NULL,NULL,NULL,'d770d92b376aeeca038377e6d58dc0ea665e7da9',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','cancelled by ann',NULL,1798220558906,1798220558939,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(6,'superseded','950dd1a119f08ee372c36c55402e0c37b7c338e8','ann','superseded',NULL,'[]','[]',NULL,NULL,NULL,NULL,'d770d92b376aeeca038377e6d58dc0ea665e7da9',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','replaced by #7',NULL,1798220558907,1798220558986,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(7,'superseded','03a50e0589eec38cdc4c1db6c832f11e4ff782fa','ann','landed',NULL,'[]','[]',NULL,NULL,'5726b420eafe4b780bf9be0c642256d5a9171960','5726b420eafe4b780bf9be0c642256d5a9171960','d770d92b376aeeca038377e6d58dc0ea665e7da9',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','its changes were already on staging, so it added no commit',NULL,1798220558984,1798220559573,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(8,'revert-2','d3d1993bda739dba5cf017b0cb7c41efa406f42a','repo','landed',NULL,'[]','[]',NULL,NULL,'d3d1993bda739dba5cf017b0cb7c41efa406f42a','5726b420eafe4b780bf9be0c642256d5a9171960','5726b420eafe4b780bf9be0c642256d5a9171960',0,'Revert second','{}','[]','["gate"]',NULL,2,1798220560186,1798220560439,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(9,'parent','f38c164bf5496b7db0acdf1131d045d5f7e6d640','bob','queued',NULL,'[]','[]',NULL,NULL,NULL,NULL,'d770d92b376aeeca038377e6d58dc0ea665e7da9',3,NULL,'{}','[]','[]',NULL,NULL,1798220560551,NULL,0,0,1,NULL,'[]');
INSERT INTO entries VALUES(10,'child','91acbff6c142d7279349955c744502c6297ea0d8','bob','queued',NULL,'[]','[]',NULL,NULL,NULL,NULL,'f38c164bf5496b7db0acdf1131d045d5f7e6d640',3,NULL,'{}','[]','[]',NULL,NULL,1798220560552,NULL,0,0,1,NULL,'[]');
CREATE TABLE entry_commits (
    commit_id TEXT NOT NULL,
    entry     INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (commit_id, entry)
) WITHOUT ROWID;
INSERT INTO entry_commits VALUES('f0cd3452a12b8d4a4097f51e6e4253ca946e89c6',1);
INSERT INTO entry_commits VALUES('03a50e0589eec38cdc4c1db6c832f11e4ff782fa',2);
INSERT INTO entry_commits VALUES('fb829287842d2544de199d0d25946183b24f0476',3);
INSERT INTO entry_commits VALUES('fd35e32a295cb538eb218c2702c8fe4f5fad49f4',4);
INSERT INTO entry_commits VALUES('5e2ebf5083c626380b0cfa93508c41bae90322c2',5);
INSERT INTO entry_commits VALUES('950dd1a119f08ee372c36c55402e0c37b7c338e8',6);
INSERT INTO entry_commits VALUES('d3d1993bda739dba5cf017b0cb7c41efa406f42a',8);
INSERT INTO entry_commits VALUES('f38c164bf5496b7db0acdf1131d045d5f7e6d640',9);
INSERT INTO entry_commits VALUES('91acbff6c142d7279349955c744502c6297ea0d8',10);
INSERT INTO entry_commits VALUES('f38c164bf5496b7db0acdf1131d045d5f7e6d640',10);
CREATE TABLE dependencies (
    entry  INTEGER NOT NULL REFERENCES entries,
    parent INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (entry, parent)
) WITHOUT ROWID;
INSERT INTO dependencies VALUES(10,9);
CREATE TABLE events (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    at        INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    entry     INTEGER,
    agent     TEXT,
    data      TEXT NOT NULL,
    prev_hash TEXT NOT NULL,
    hash      TEXT NOT NULL
);
INSERT INTO events VALUES(1,1798220558904,'enqueued',1,'ann','{"branch":"first","head":"f0cd3452a12b8d4a4097f51e6e4253ca946e89c6"}','','928cdcde456d48e89a2c322ad086d47d2b5a563ca942e59247b0a226fb6db5d6');
INSERT INTO events VALUES(2,1798220558905,'enqueued',2,'ann','{"branch":"second","head":"03a50e0589eec38cdc4c1db6c832f11e4ff782fa"}','928cdcde456d48e89a2c322ad086d47d2b5a563ca942e59247b0a226fb6db5d6','5693cd2259293269256a671025b089b48fc2c365fbb1d841b073bb8b57e70089');
INSERT INTO events VALUES(3,1798220558906,'enqueued',3,'ann','{"branch":"bad","head":"fb829287842d2544de199d0d25946183b24f0476"}','5693cd2259293269256a671025b089b48fc2c365fbb1d841b073bb8b57e70089','4edb5c67d243eee109b5d8fd02af828deac6404e611f7230324f749f0f106c35');
INSERT INTO events VALUES(4,1798220558906,'enqueued',4,'ann','{"branch":"clash","head":"fd35e32a295cb538eb218c2702c8fe4f5fad49f4"}','4edb5c67d243eee109b5d8fd02af828deac6404e611f7230324f749f0f106c35','26a1125405da8358d9f8b051202e9e73de2d312605bcd595b3f70d5db0bf7038');
INSERT INTO events VALUES(5,1798220558907,'enqueued',5,'ann','{"branch":"cancelled","head":"5e2ebf5083c626380b0cfa93508c41bae90322c2"}','26a1125405da8358d9f8b051202e9e73de2d312605bcd595b3f70d5db0bf7038','4d843ca703fb899c286e723814fd39f78c06ce8e011a2e0126caa849d0290131');
INSERT INTO events VALUES(6,1798220558907,'enqueued',6,'ann','{"branch":"superseded","head":"950dd1a119f08ee372c36c55402e0c37b7c338e8"}','4d843ca703fb899c286e723814fd39f78c06ce8e011a2e0126caa849d0290131','c329458bffbdf887e74a2427a2a0baed24b632025c08456025fd6041ab7535ae');
INSERT INTO events VALUES(7,1798220558939,'cancelled',5,'ann','{"by":"ann","branch":"cancelled","detail":"cancelled by ann"}','c329458bffbdf887e74a2427a2a0baed24b632025c08456025fd6041ab7535ae','5a47d00ebc15561fcc0df7f5122527fb4f83a44feb09356328764c7e77195287');
INSERT INTO events VALUES(8,1798220558985,'enqueued',7,'ann','{"branch":"superseded","head":"03a50e0589eec38cdc4c1db6c832f11e4ff782fa"}','5a47d00ebc15561fcc0df7f5122527fb4f83a44feb09356328764c7e77195287','91873e98f0abf2840beb443ee23267fea54f0a5c27dc6713316afcfe88ae4f66');
INSERT INTO events VALUES(9,1798220558986,'superseded',6,'ann','{"by":7,"branch":"superseded","detail":"replaced by #7"}','91873e98f0abf2840beb443ee23267fea54f0a5c27dc6713316afcfe88ae4f66','6b1c0e549f9ef1b0c839c8bfc568afb1d0f49c33f01d7b2903bba58c2e14c02f');
INSERT INTO events VALUES(10,1798220559027,'runner_started',NULL,'repo','{"epoch":1,"pid":14741,"takeover":false}','6b1c0e549f9ef1b0c839c8bfc568afb1d0f49c33f01d7b2903bba58c2e14c02f','5445f865fa226fb9a2c0edd057516db16beb0b211e85b7a670755110d1b8802d');
INSERT INTO events VALUES(11,1798220559168,'testing',1,'ann','{"branch":"first","waiting_for":null}','5445f865fa226fb9a2c0edd057516db16beb0b211e85b7a670755110d1b8802d','b7a5ca6f54c231859e693fb21d9272db3770b2d4e645069a8077b4c741a44390');
INSERT INTO events VALUES(12,1798220559168,'testing',2,'ann','{"branch":"second","waiting_for":null}','b7a5ca6f54c231859e693fb21d9272db3770b2d4e645069a8077b4c741a44390','ecded54baecd2ac904162b111ba9b898f6a7a3ea28b74950f959eeefa7f17395');
INSERT INTO events VALUES(13,1798220559168,'testing',3,'ann','{"branch":"bad","waiting_for":null}','ecded54baecd2ac904162b111ba9b898f6a7a3ea28b74950f959eeefa7f17395','1ea09e0a74c6ab1fd27ce22556b450459c1d9db377573cc612c6c3ab90b3d749');
INSERT INTO events VALUES(14,1798220559168,'testing',7,'ann','{"branch":"superseded","waiting_for":null}','1ea09e0a74c6ab1fd27ce22556b450459c1d9db377573cc612c6c3ab90b3d749','7c140743a8c4b9e8fee927a1009d674e5abd51f0441cb7eaaa7bfddb4fa6b85a');
INSERT INTO events VALUES(15,1798220559170,'gate_started',NULL,NULL,'{"run":1,"purpose":"train","entries":[1,2,3,7],"commit":"12a6496fd2864b811b39b1f4ae7dd890d370d9f9"}','7c140743a8c4b9e8fee927a1009d674e5abd51f0441cb7eaaa7bfddb4fa6b85a','69a8594f1783e16b1b5c7cde8d7787c417df34bc6bb52e350ed2f74c29ce4478');
INSERT INTO events VALUES(16,1798220559185,'queued',4,'ann','{"branch":"clash","waiting_for":"conflict"}','69a8594f1783e16b1b5c7cde8d7787c417df34bc6bb52e350ed2f74c29ce4478','9f33027e2688410e881b87900a14294996a1b3fb56bf9ef1c3711b2e41b706c7');
INSERT INTO events VALUES(17,1798220559252,'gate_ended',NULL,NULL,'{"run":1,"result":"red","check":"gate","detail":"exited with status 1"}','9f33027e2688410e881b87900a14294996a1b3fb56bf9ef1c3711b2e41b706c7','10e6e5fa47466722144445ed75bb681e26de22ae2da6e9465c7892e95fc0d66b');
INSERT INTO events VALUES(18,1798220559260,'gate_started',NULL,NULL,'{"run":2,"purpose":"search","entries":[1,2],"commit":"5726b420eafe4b780bf9be0c642256d5a9171960"}','10e6e5fa47466722144445ed75bb681e26de22ae2da6e9465c7892e95fc0d66b','866530d2afad775b055d168a14ad11fdb4ba760053805f9a57ef50d52f3c4be6');
INSERT INTO events VALUES(19,1798220559270,'queued',3,'ann','{"branch":"bad","waiting_for":null}','866530d2afad775b055d168a14ad11fdb4ba760053805f9a57ef50d52f3c4be6','70fecd1e65bc40a9951a323b113aca15a21a23737fdac595ae17031aebcfc2d7');
INSERT INTO events VALUES(20,1798220559270,'queued',7,'ann','{"branch":"superseded","waiting_for":"dependency"}','70fecd1e65bc40a9951a323b113aca15a21a23737fdac595ae17031aebcfc2d7','ae1236a09ad16faf1e5d2f9abc62b3e4cd5f50ddcb6f784e139361afe95a6555');
INSERT INTO events VALUES(21,1798220559346,'gate_ended',NULL,NULL,'{"run":2,"result":"green","check":null,"detail":null}','ae1236a09ad16faf1e5d2f9abc62b3e4cd5f50ddcb6f784e139361afe95a6555','866acf669a5635ef20ea87c24de546104d68e33d8cd46f220044862fb97ba9b8');
INSERT INTO events VALUES(22,1798220559382,'published',NULL,NULL,'{"branch":"staging","remote":null,"from":"d770d92b376aeeca038377e6d58dc0ea665e7da9","commit":"5726b420eafe4b780bf9be0c642256d5a9171960"}','866acf669a5635ef20ea87c24de546104d68e33d8cd46f220044862fb97ba9b8','90103039e107b10ca7c1ce861b6bc4ae8e974df45495c4cac90685160533accc');
INSERT INTO events VALUES(23,1798220559383,'landed',1,'ann','{"commit":"f0cd3452a12b8d4a4097f51e6e4253ca946e89c6","branch":"first","detail":null}','90103039e107b10ca7c1ce861b6bc4ae8e974df45495c4cac90685160533accc','9dcb61aa53b3353c02a7729909089dbbe4d8dc52603a30cb3a364278595faa03');
INSERT INTO events VALUES(24,1798220559384,'landed',2,'ann','{"commit":"5726b420eafe4b780bf9be0c642256d5a9171960","branch":"second","detail":null}','9dcb61aa53b3353c02a7729909089dbbe4d8dc52603a30cb3a364278595faa03','6baca86fbf0bd9c5395208e06287b72464f94a4c22954679575425abc06917ad');
INSERT INTO events VALUES(25,1798220559395,'testing',3,'ann','{"branch":"bad","waiting_for":null}','6baca86fbf0bd9c5395208e06287b72464f94a4c22954679575425abc06917ad','4f6778572e9eda5892dc41bc87ca75c840362128ff0763a815173efb7f7fee67');
INSERT INTO events VALUES(26,1798220559396,'gate_started',NULL,NULL,'{"run":3,"purpose":"search","entries":[3],"commit":"12a6496fd2864b811b39b1f4ae7dd890d370d9f9"}','4f6778572e9eda5892dc41bc87ca75c840362128ff0763a815173efb7f7fee67','fad5f5082c738248a94bdbc93bf24c5cd69eddb8b864fa5741680c7982003ceb');
INSERT INTO events VALUES(27,1798220559409,'queued',4,'ann','{"branch":"clash","waiting_for":null}','fad5f5082c738248a94bdbc93bf24c5cd69eddb8b864fa5741680c7982003ceb','ecc6444df9285b9ffba01f042cd5484d227ef970e0b515af64ea01bb81072771');
INSERT INTO events VALUES(28,1798220559411,'queued',7,'ann','{"branch":"superseded","waiting_for":null}','ecc6444df9285b9ffba01f042cd5484d227ef970e0b515af64ea01bb81072771','13d8dacbaec766a1bb791e0c50c930fb82ea7ce525191c085562a797c7d6ddbb');
INSERT INTO events VALUES(29,1798220559493,'gate_ended',NULL,NULL,'{"run":3,"result":"red","check":"gate","detail":"exited with status 1"}','13d8dacbaec766a1bb791e0c50c930fb82ea7ce525191c085562a797c7d6ddbb','8c67a146e8e95dea2e6825812a448a6c69b1594cfb01690605345843916e5c58');
INSERT INTO events VALUES(30,1798220559559,'rejected',4,'ann','{"reason":"conflict","with":[1],"branch":"clash","detail":"it conflicts with first (#1), which has landed"}','8c67a146e8e95dea2e6825812a448a6c69b1594cfb01690605345843916e5c58','6b3ab3aad6a99f45fbefff354dd624a6e999036bf28f731bf71aa81c7fe78e88');
INSERT INTO events VALUES(31,1798220559574,'landed',7,'ann','{"commit":"5726b420eafe4b780bf9be0c642256d5a9171960","branch":"superseded","detail":"its changes were already on staging, so it added no commit"}','6b3ab3aad6a99f45fbefff354dd624a6e999036bf28f731bf71aa81c7fe78e88','0f32289175576b0c3f6124071746cd0b6466f0e2e855448ed215de7b67099db7');
INSERT INTO events VALUES(32,1798220559586,'gate_started',NULL,NULL,'{"run":4,"purpose":"control","entries":[],"commit":"5726b420eafe4b780bf9be0c642256d5a9171960"}','0f32289175576b0c3f6124071746cd0b6466f0e2e855448ed215de7b67099db7','de704cc09d65d5319e3fa509e963c286c3083a2b8293eacf4f0416ebcfd6eb2c');
INSERT INTO events VALUES(33,1798220559602,'queued',3,'ann','{"branch":"bad","waiting_for":null}','de704cc09d65d5319e3fa509e963c286c3083a2b8293eacf4f0416ebcfd6eb2c','67071f07199b8ba2f42724635aa00bc4bff9fe439d36b2693ed69ab5e44d9942');
INSERT INTO events VALUES(34,1798220559689,'gate_ended',NULL,NULL,'{"run":4,"result":"green","check":null,"detail":null}','67071f07199b8ba2f42724635aa00bc4bff9fe439d36b2693ed69ab5e44d9942','16808dd90904f548fd87eba466bea0c3c3f8d06dcfa3e4a083a204b2924058ee');
INSERT INTO events VALUES(35,1798220559697,'testing',3,'ann','{"branch":"bad","waiting_for":null}','16808dd90904f548fd87eba466bea0c3c3f8d06dcfa3e4a083a204b2924058ee','fb890e504047e2ca824329f565c976035c34d8a835e96f71c43673f7028a151f');
INSERT INTO events VALUES(36,1798220559698,'gate_started',NULL,NULL,'{"run":5,"purpose":"retry","entries":[3],"commit":"12a6496fd2864b811b39b1f4ae7dd890d370d9f9"}','fb890e504047e2ca824329f565c976035c34d8a835e96f71c43673f7028a151f','f991561e2e861b4698720c4893da0f3b30279c768c41aed110abcab613cbef78');
INSERT INTO events VALUES(37,1798220559801,'gate_ended',NULL,NULL,'{"run":5,"result":"red","check":"gate","detail":"exited with status 1"}','f991561e2e861b4698720c4893da0f3b30279c768c41aed110abcab613cbef78','f2cd5d5ed8f70f6b97a5da6594a9a3fe6de38622f37df2e7353d5fece9d8f531');
INSERT INTO events VALUES(38,1798220559808,'rejected',3,'ann','{"reason":"gate","with":[],"branch":"bad","detail":"the gate exited with status 1"}','f2cd5d5ed8f70f6b97a5da6594a9a3fe6de38622f37df2e7353d5fece9d8f531','0816c78caed956601c2b2fee5e94afc542cac55e172b76a57ae9204f866b5719');
INSERT INTO events VALUES(39,1798220559964,'gate_started',NULL,NULL,'{"run":6,"purpose":"promote","entries":[],"commit":"5726b420eafe4b780bf9be0c642256d5a9171960"}','0816c78caed956601c2b2fee5e94afc542cac55e172b76a57ae9204f866b5719','acfd87eb37a753f7c95c4ec3c81cf3d4a23f6fe73638d5e05f503b73b71ccddf');
INSERT INTO events VALUES(40,1798220560063,'gate_ended',NULL,NULL,'{"run":6,"result":"green","check":null,"detail":null}','acfd87eb37a753f7c95c4ec3c81cf3d4a23f6fe73638d5e05f503b73b71ccddf','fcc2f81048ffd38cef45f4ed16679178318a2a21643d3879e8e0a84ffc5fbb12');
INSERT INTO events VALUES(41,1798220560135,'promoted',NULL,'repo','{"branch":"main","remote":null,"from":"d770d92b376aeeca038377e6d58dc0ea665e7da9","commit":"5726b420eafe4b780bf9be0c642256d5a9171960"}','fcc2f81048ffd38cef45f4ed16679178318a2a21643d3879e8e0a84ffc5fbb12','5c75e7d0abee82079cc0c7a583585e4fb33ddfff4e09b53b0730baf300cc3486');
INSERT INTO events VALUES(42,1798220560187,'enqueued',8,'repo','{"branch":"revert-2","head":"d3d1993bda739dba5cf017b0cb7c41efa406f42a"}','5c75e7d0abee82079cc0c7a583585e4fb33ddfff4e09b53b0730baf300cc3486','7cfb4d5766134c5abe60d3f38b8f10c8018f00cb2f14a6887d3afb257aaf58ac');
INSERT INTO events VALUES(43,1798220560227,'runner_started',NULL,'repo','{"epoch":2,"pid":15078,"takeover":false}','7cfb4d5766134c5abe60d3f38b8f10c8018f00cb2f14a6887d3afb257aaf58ac','35457b890a480415af83dde585464b8a379f7b852376a874c25673914751e505');
INSERT INTO events VALUES(44,1798220560286,'testing',8,'repo','{"branch":"revert-2","waiting_for":null}','35457b890a480415af83dde585464b8a379f7b852376a874c25673914751e505','8f3ae5aaeec0749d11c45f3ff14cdc37b89edd7cf5b518fa08d5f74c370591cb');
INSERT INTO events VALUES(45,1798220560287,'gate_started',NULL,NULL,'{"run":7,"purpose":"train","entries":[8],"commit":"d3d1993bda739dba5cf017b0cb7c41efa406f42a"}','8f3ae5aaeec0749d11c45f3ff14cdc37b89edd7cf5b518fa08d5f74c370591cb','0b92b2813a78386fe405f2f022d43b23a27b98395a28869a95b12acaf6cb9fec');
INSERT INTO events VALUES(46,1798220560418,'gate_ended',NULL,NULL,'{"run":7,"result":"green","check":null,"detail":null}','0b92b2813a78386fe405f2f022d43b23a27b98395a28869a95b12acaf6cb9fec','bfb0ade1c71b494629e45761f685bfabbd151b08483f47e6ce75ddef95c0b454');
INSERT INTO events VALUES(47,1798220560439,'published',NULL,NULL,'{"branch":"staging","remote":null,"from":"5726b420eafe4b780bf9be0c642256d5a9171960","commit":"d3d1993bda739dba5cf017b0cb7c41efa406f42a"}','bfb0ade1c71b494629e45761f685bfabbd151b08483f47e6ce75ddef95c0b454','8c7dac3fec089a4905022afd8c592b94e6e92c413c32ce826c98bc8dc55110b4');
INSERT INTO events VALUES(48,1798220560440,'landed',8,'repo','{"commit":"d3d1993bda739dba5cf017b0cb7c41efa406f42a","branch":"revert-2","detail":null}','8c7dac3fec089a4905022afd8c592b94e6e92c413c32ce826c98bc8dc55110b4','16bda095053033ab5d862a47e4e2d8d01f7bc9096cc201f81a92d025aa6fae63');
INSERT INTO events VALUES(49,1798220560552,'enqueued',9,'bob','{"branch":"parent","head":"f38c164bf5496b7db0acdf1131d045d5f7e6d640"}','16bda095053033ab5d862a47e4e2d8d01f7bc9096cc201f81a92d025aa6fae63','baab936b53e155908eadc240957c1bc13d9bc0fb3d2e3d0640e3c1c78ea3e15c');
INSERT INTO events VALUES(50,1798220560553,'enqueued',10,'bob','{"branch":"child","head":"91acbff6c142d7279349955c744502c6297ea0d8"}','baab936b53e155908eadc240957c1bc13d9bc0fb3d2e3d0640e3c1c78ea3e15c','385498314b89d201aafeb8023406cfe2124fad8379ef9c146fa6e07992cc978c');
INSERT INTO events VALUES(51,1798220560583,'reviewed',9,'ann','{"head":"f38c164bf5496b7db0acdf1131d045d5f7e6d640","fork":"d770d92b376aeeca038377e6d58dc0ea665e7da9","approved":true,"detail":"Reads well"}','385498314b89d201aafeb8023406cfe2124fad8379ef9c146fa6e07992cc978c','00da6fe3fb90c1b161858cfeeefc94c41991265f945393ff4f62eb5a6fcfe5b6');
INSERT INTO events VALUES(52,1798220560623,'claimed',NULL,'ann','{"scopes":["src","deps.lock","symbol:Session=rename"],"branch":"main","detail":"Rename the session"}','00da6fe3fb90c1b161858cfeeefc94c41991265f945393ff4f62eb5a6fcfe5b6','c0df9c01309866dd6ae515c13f2eb77504677bdd9974c3078ca6f7a8d38f19ca');
INSERT INTO events VALUES(53,1798220560662,'finding',NULL,'cy','{"finding":1,"severity":"high","scope":"symbol:Session","detail":"ann will rename symbol:Session (Rename the session), and cy will modify symbol:Session (Add a field): work that uses the old name will merge cleanly and break"}','c0df9c01309866dd6ae515c13f2eb77504677bdd9974c3078ca6f7a8d38f19ca','0d1268ca1bddf8624e250b3f09e2a2d6b9c945708af2cd4b7fce0eb05c979f9d');
INSERT INTO events VALUES(54,1798220560662,'claimed',NULL,'cy','{"scopes":["symbol:Session=modify"],"branch":"main","detail":"Add a field"}','0d1268ca1bddf8624e250b3f09e2a2d6b9c945708af2cd4b7fce0eb05c979f9d','46b88eab1be3ca8961f0f0927fbe9aac5d10bd70914d86512b9491441494ec11');
INSERT INTO events VALUES(55,1798220560694,'claim_refused',NULL,'cy','{"scopes":["src"],"holders":["ann"]}','46b88eab1be3ca8961f0f0927fbe9aac5d10bd70914d86512b9491441494ec11','72cfce9f64f46300c2257a3e7bd898f0d93f5620da44c793eda2ccd1ac67698b');
INSERT INTO events VALUES(56,1798220560725,'paused',NULL,'repo','{"reason":"manual","detail":"repo paused it: Upgrading"}','72cfce9f64f46300c2257a3e7bd898f0d93f5620da44c793eda2ccd1ac67698b','3459b643718c931eaa1ceaa3d61f1bef0e4a7c7f8ad6acdd3bc1d70c8555b9f1');
CREATE TABLE moves (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    kind        TEXT NOT NULL,
    branch      TEXT NOT NULL,
    remote      TEXT,
    from_commit TEXT,
    to_commit   TEXT NOT NULL,
    landings    TEXT NOT NULL,
    checks      TEXT NOT NULL,
    at          INTEGER NOT NULL,
    outcome     TEXT
);
INSERT INTO moves VALUES(1,'landing','staging',NULL,'d770d92b376aeeca038377e6d58dc0ea665e7da9','5726b420eafe4b780bf9be0c642256d5a9171960','[{"entry":1,"on":"d770d92b376aeeca038377e6d58dc0ea665e7da9","commit":"f0cd3452a12b8d4a4097f51e6e4253ca946e89c6","brings":["f0cd3452a12b8d4a4097f51e6e4253ca946e89c6"],"rewritten":[],"resolved":[],"note":null},{"entry":2,"on":"f0cd3452a12b8d4a4097f51e6e4253ca946e89c6","commit":"5726b420eafe4b780bf9be0c642256d5a9171960","brings":["03a50e0589eec38cdc4c1db6c832f11e4ff782fa"],"rewritten":[["03a50e0589eec38cdc4c1db6c832f11e4ff782fa","5726b420eafe4b780bf9be0c642256d5a9171960"]],"resolved":[],"note":null}]','["gate"]',1798220559360,'done');
INSERT INTO moves VALUES(2,'promotion','main',NULL,'d770d92b376aeeca038377e6d58dc0ea665e7da9','5726b420eafe4b780bf9be0c642256d5a9171960','[]','["gate"]',1798220560091,'done');
INSERT INTO moves VALUES(3,'landing','staging',NULL,'5726b420eafe4b780bf9be0c642256d5a9171960','d3d1993bda739dba5cf017b0cb7c41efa406f42a','[{"entry":8,"on":"5726b420eafe4b780bf9be0c642256d5a9171960","commit":"d3d1993bda739dba5cf017b0cb7c41efa406f42a","brings":["d3d1993bda739dba5cf017b0cb7c41efa406f42a"],"rewritten":[],"resolved":[],"note":null}]','["gate"]',1798220560430,'done');
CREATE TABLE runs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    purpose      TEXT NOT NULL,
    entries      TEXT NOT NULL,
    base         TEXT NOT NULL,
    commit_id    TEXT NOT NULL,
    tree         TEXT NOT NULL,
    result       TEXT NOT NULL DEFAULT 'running',
    failed_check TEXT,
    cause        TEXT,
    passed       TEXT NOT NULL DEFAULT '[]',
    suspect      INTEGER,
    host         TEXT,
    log          TEXT NOT NULL,
    process      TEXT NOT NULL,
    epoch        INTEGER,
    started_at   INTEGER NOT NULL,
    ended_at     INTEGER
, target INTEGER NOT NULL DEFAULT 1);
INSERT INTO runs VALUES(1,'train','[1,2,3,7]','d770d92b376aeeca038377e6d58dc0ea665e7da9','12a6496fd2864b811b39b1f4ae7dd890d370d9f9','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/1.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798220559169,1798220559252,1);
INSERT INTO runs VALUES(2,'search','[1,2]','d770d92b376aeeca038377e6d58dc0ea665e7da9','5726b420eafe4b780bf9be0c642256d5a9171960','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/2.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798220559259,1798220559345,1);
INSERT INTO runs VALUES(3,'search','[3]','5726b420eafe4b780bf9be0c642256d5a9171960','12a6496fd2864b811b39b1f4ae7dd890d370d9f9','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/3.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798220559395,1798220559492,1);
INSERT INTO runs VALUES(4,'control','[]','5726b420eafe4b780bf9be0c642256d5a9171960','5726b420eafe4b780bf9be0c642256d5a9171960','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/4.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798220559586,1798220559689,1);
INSERT INTO runs VALUES(5,'retry','[3]','5726b420eafe4b780bf9be0c642256d5a9171960','12a6496fd2864b811b39b1f4ae7dd890d370d9f9','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/5.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798220559698,1798220559800,1);
INSERT INTO runs VALUES(6,'promote','[]','d770d92b376aeeca038377e6d58dc0ea665e7da9','5726b420eafe4b780bf9be0c642256d5a9171960','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/6.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',NULL,1798220559963,1798220560062,1);
INSERT INTO runs VALUES(7,'train','[8]','5726b420eafe4b780bf9be0c642256d5a9171960','d3d1993bda739dba5cf017b0cb7c41efa406f42a','8f4c4a67bf14102addba6b76f43ba31d806aabf2','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/7.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',2,1798220560286,1798220560417,1);
CREATE TABLE greens (
    tree       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    check_name TEXT NOT NULL,
    at         INTEGER NOT NULL,
    PRIMARY KEY (tree, digest, check_name)
) WITHOUT ROWID;
INSERT INTO greens VALUES('8f4c4a67bf14102addba6b76f43ba31d806aabf2','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798220560418);
INSERT INTO greens VALUES('8f4c4a67bf14102addba6b76f43ba31d806aabf2','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','gate',1798220560418);
INSERT INTO greens VALUES('ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798220559801);
INSERT INTO greens VALUES('aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798220560063);
INSERT INTO greens VALUES('aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','gate',1798220560063);
CREATE TABLE reviews (
    head     TEXT NOT NULL,
    fork     TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    approved INTEGER NOT NULL,
    note     TEXT,
    at       INTEGER NOT NULL,
    PRIMARY KEY (head, fork, reviewer)
) WITHOUT ROWID;
INSERT INTO reviews VALUES('f38c164bf5496b7db0acdf1131d045d5f7e6d640','d770d92b376aeeca038377e6d58dc0ea665e7da9','ann',1,'Reads well',1798220560582);
CREATE TABLE claims (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    scope      TEXT NOT NULL,
    -- Null for a named scope, which excludes nobody.
    pattern    TEXT,
    -- The part before any wildcard. Two scopes can overlap only if one's anchor lies within the other's.
    anchor     TEXT NOT NULL,
    classes    TEXT NOT NULL,
    agent      TEXT NOT NULL,
    worktree   TEXT NOT NULL,
    branch     TEXT,
    intent     TEXT NOT NULL,
    claimed_at INTEGER NOT NULL,
    ttl        INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    -- When it next needs attention: first for a warning, then to be ended.
    due_at     INTEGER NOT NULL,
    UNIQUE (agent, scope)
);
INSERT INTO claims VALUES(1,'src','src','src','[]','ann','','main','Rename the session',1798220560621,284018400000,2082238960621,2082238660621);
INSERT INTO claims VALUES(2,'deps.lock','deps.lock','deps.lock','["locks"]','ann','','main','Rename the session',1798220560622,284018400000,2082238960622,2082238660622);
INSERT INTO claims VALUES(3,'symbol:Session=rename',NULL,'/symbol/session','[]','ann','','main','Rename the session',1798220560622,284018400000,2082238960622,2082238660622);
INSERT INTO claims VALUES(4,'symbol:Session=modify',NULL,'/symbol/session','[]','cy','','main','Add a field',1798220560660,284018400000,2082238960660,2082238660660);
CREATE TABLE claim_classes (
    class    TEXT NOT NULL,
    patterns TEXT NOT NULL,
    claim    INTEGER NOT NULL,
    PRIMARY KEY (class, patterns, claim)
) WITHOUT ROWID;
INSERT INTO claim_classes VALUES('locks','["*.lock"]',2);
CREATE TABLE claim_watchers (
    claim INTEGER NOT NULL,
    agent TEXT NOT NULL,
    PRIMARY KEY (claim, agent)
) WITHOUT ROWID;
INSERT INTO claim_watchers VALUES(1,'cy');
CREATE TABLE claim_waiters (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    agent  TEXT NOT NULL,
    branch TEXT,
    intent TEXT NOT NULL,
    scopes TEXT NOT NULL
);
CREATE TABLE findings (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    severity     TEXT NOT NULL,
    scope        TEXT NOT NULL,
    explanation  TEXT NOT NULL,
    suggestion   TEXT NOT NULL,
    first_claim  INTEGER NOT NULL,
    first_agent  TEXT NOT NULL,
    first_branch TEXT,
    first_scope  TEXT NOT NULL,
    later_claim  INTEGER NOT NULL,
    later_agent  TEXT NOT NULL,
    later_branch TEXT,
    later_scope  TEXT NOT NULL,
    resolved_by  TEXT,
    resolution   TEXT
);
INSERT INTO findings VALUES(1,'high','symbol:Session','ann will rename symbol:Session (Rename the session), and cy will modify symbol:Session (Add a field): work that uses the old name will merge cleanly and break','land the rename first and use the new name, or keep the old one as an alias',3,'ann','main','symbol:Session=rename',4,'cy','main','symbol:Session=modify',NULL,NULL);
CREATE TABLE notices (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    agent   TEXT NOT NULL,
    kind    TEXT NOT NULL,
    message TEXT NOT NULL,
    hint    TEXT NOT NULL,
    at      INTEGER NOT NULL
, entry INTEGER);
INSERT INTO notices VALUES(1,'ann','landed','first (#1) landed as f0cd3452a1','land sync, before more work on this branch',1798220559854,1);
INSERT INTO notices VALUES(2,'ann','landed','second (#2) landed as 5726b420ea','land sync, before more work on this branch',1798220559854,2);
INSERT INTO notices VALUES(3,'ann','rejected','clash (#4) was rejected: it conflicts with first (#1), which has landed (first)','land sync, settle the conflict, then land enqueue',1798220559854,4);
INSERT INTO notices VALUES(4,'ann','landed','superseded (#7) landed: its changes were already on staging, so it added no commit','land sync, before more work on this branch',1798220559855,7);
INSERT INTO notices VALUES(5,'ann','rejected','bad (#3) was rejected: the gate exited with status 1 (log: logs/5.log)','land sync, fix it, commit, then land enqueue (if it passes for you: land show 3 --why)',1798220559855,3);
INSERT INTO notices VALUES(6,'repo','landed','revert-2 (#8) landed as d3d1993bda','land sync, before more work on this branch',1798220560466,8);
INSERT INTO notices VALUES(7,'bob','approved','ann approved parent (#9): Reads well','land wait 9',1798220560584,NULL);
INSERT INTO notices VALUES(8,'ann','finding','finding 1 (high): ann will rename symbol:Session (Rename the session), and cy will modify symbol:Session (Add a field): work that uses the old name will merge cleanly and break','land the rename first and use the new name, or keep the old one as an alias; then land resolve 1 --reason ''WHAT WAS DECIDED''',1798220560662,NULL);
CREATE TABLE agents (
    agent    TEXT PRIMARY KEY,
    worktree TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO agents VALUES('ann','');
INSERT INTO agents VALUES('bob','');
INSERT INTO agents VALUES('cy','');
CREATE TABLE cursors (
    reader TEXT PRIMARY KEY,
    event  INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO cursors VALUES('upkeep',48);
INSERT INTO cursors VALUES('worktree/',48);
CREATE TABLE move_targets (
    move   INTEGER PRIMARY KEY REFERENCES moves,
    target INTEGER NOT NULL
);
INSERT INTO move_targets VALUES(1,1);
INSERT INTO move_targets VALUES(2,1);
INSERT INTO move_targets VALUES(3,1);
CREATE TABLE lease (
    target   INTEGER PRIMARY KEY,
    epoch    INTEGER NOT NULL,
    process  TEXT NOT NULL,
    agent    TEXT NOT NULL,
    since    INTEGER NOT NULL,
    released INTEGER NOT NULL
);
INSERT INTO lease VALUES(1,2,'{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}','repo',1798220560227,1);
CREATE TABLE queue (
    target   INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    handled  INTEGER NOT NULL,
    swept_at INTEGER NOT NULL
);
INSERT INTO queue VALUES(1,13,9,1798220559818);
CREATE TABLE pause (
    target  INTEGER PRIMARY KEY,
    reason  TEXT NOT NULL,
    message TEXT NOT NULL,
    hint    TEXT NOT NULL,
    log     TEXT,
    since   INTEGER NOT NULL,
    context TEXT NOT NULL
);
INSERT INTO pause VALUES(1,'manual','repo paused it: Upgrading','land resume',NULL,1798220560724,'');
CREATE TABLE taken_in (
    target   INTEGER NOT NULL,
    upstream TEXT NOT NULL,
    tip      TEXT NOT NULL,
    PRIMARY KEY (target, upstream)
) WITHOUT ROWID;
INSERT INTO taken_in VALUES(1,'main','5726b420eafe4b780bf9be0c642256d5a9171960');
CREATE TABLE removed_commits (
    commit_id TEXT PRIMARY KEY,
    origin    TEXT
) WITHOUT ROWID;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('entries',10);
INSERT INTO sqlite_sequence VALUES('events',56);
INSERT INTO sqlite_sequence VALUES('runs',7);
INSERT INTO sqlite_sequence VALUES('moves',3);
INSERT INTO sqlite_sequence VALUES('notices',8);
INSERT INTO sqlite_sequence VALUES('claims',4);
INSERT INTO sqlite_sequence VALUES('findings',1);
CREATE INDEX entries_by_settling ON entries (settled_at);
CREATE INDEX entries_by_branch ON entries (branch);
CREATE INDEX entries_by_head ON entries (head);
CREATE INDEX entries_by_landing ON entries (landed_commit) WHERE landed_commit IS NOT NULL;
CREATE INDEX entries_by_reverted ON entries (reverts) WHERE reverts IS NOT NULL;
CREATE TRIGGER a_final_state_never_changes BEFORE UPDATE OF state ON entries
WHEN old.settled_at IS NOT NULL
BEGIN
    SELECT RAISE(ABORT, 'a final state never changes');
END;
CREATE INDEX entry_commits_by_entry ON entry_commits (entry);
CREATE INDEX dependencies_by_parent ON dependencies (parent);
CREATE INDEX events_by_entry ON events (entry) WHERE entry IS NOT NULL;
CREATE INDEX events_of_failed_promotes ON events (id) WHERE kind = 'promote_failed';
CREATE INDEX moves_pending ON moves (kind) WHERE outcome IS NULL;
CREATE INDEX moves_by_kind ON moves (kind, id);
CREATE INDEX runs_by_end ON runs (ended_at);
CREATE INDEX runs_by_tree ON runs (tree);
CREATE INDEX claims_by_anchor ON claims (anchor);
CREATE INDEX claims_by_branch ON claims (branch);
CREATE INDEX claims_by_due ON claims (due_at);
CREATE INDEX claims_by_worktree ON claims (worktree, claimed_at);
CREATE INDEX claims_by_half_life ON claims (worktree, expires_at - ttl / 2);
CREATE INDEX claim_classes_by_claim ON claim_classes (claim);
CREATE TRIGGER a_claim_takes_its_rows_along AFTER DELETE ON claims
BEGIN
    DELETE FROM claim_classes WHERE claim = old.id;
    DELETE FROM claim_watchers WHERE claim = old.id;
END;
CREATE INDEX findings_by_scopes ON findings (first_scope, later_scope);
CREATE INDEX findings_unresolved ON findings (severity) WHERE resolution IS NULL;
CREATE INDEX notices_by_agent ON notices (agent);
CREATE INDEX notices_by_age ON notices (at);
CREATE INDEX agents_by_worktree ON agents (worktree);
CREATE INDEX events_of_verdicts ON events (id) WHERE kind IN ('landed', 'rejected');
CREATE INDEX removed_commits_by_origin ON removed_commits (origin);
COMMIT;
PRAGMA user_version = 3;
