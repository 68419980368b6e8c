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
);
INSERT INTO entries VALUES(1,'first','2384a39c87bacd538d9e8fb3441c405480a2d20d','ann','landed',NULL,'[]','[]',NULL,NULL,'2384a39c87bacd538d9e8fb3441c405480a2d20d','8d71bf6e6dbe8472472ab40c263b558723104493','8d71bf6e6dbe8472472ab40c263b558723104493',0,'Sum''mary, ünïcode','{"model":"m"}','[]','["gate"]',NULL,NULL,1798191661945,1798191662639,0,0);
INSERT INTO entries VALUES(2,'second','1931e1a4ca8f72b20ff8deb128e1337a08ec2a46','ann','landed',NULL,'[]','[]',NULL,NULL,'333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','2384a39c87bacd538d9e8fb3441c405480a2d20d','8d71bf6e6dbe8472472ab40c263b558723104493',0,'Sum''mary, ünïcode','{"model":"m"}','[]','["gate"]',NULL,NULL,1798191661946,1798191662641,0,0);
INSERT INTO entries VALUES(3,'bad','379d2be91d67083b4f307c9e3f5af5f23f7c5156','ann','rejected','gate','[]','[]','logs/red.log',NULL,NULL,NULL,'8d71bf6e6dbe8472472ab40c263b558723104493',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','the gate exited with status 1',NULL,1798191661947,1798191663092,0,0);
INSERT INTO entries VALUES(4,'clash','a0fc34cdd076b4b44dcd9e585dc4bc2169a63b91','ann','rejected','conflict','["first"]','[1]',NULL,NULL,NULL,NULL,'8d71bf6e6dbe8472472ab40c263b558723104493',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','it conflicts with first (#1), which has landed',NULL,1798191661947,1798191662818,0,0);
INSERT INTO entries VALUES(5,'cancelled','ed6cca293eca9c4d9dc9f8a674d598c67bd117d1','ann','cancelled',NULL,'[]','[]',NULL,NULL,NULL,NULL,'8d71bf6e6dbe8472472ab40c263b558723104493',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','cancelled by ann',NULL,1798191661947,1798191662001,0,0);
INSERT INTO entries VALUES(6,'superseded','7cf2d192b0ff0c7ef8f3feb16808195e7a23b1a3','ann','superseded',NULL,'[]','[]',NULL,NULL,NULL,NULL,'8d71bf6e6dbe8472472ab40c263b558723104493',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','replaced by #7',NULL,1798191661956,1798191662121,0,0);
INSERT INTO entries VALUES(7,'superseded','1931e1a4ca8f72b20ff8deb128e1337a08ec2a46','ann','landed',NULL,'[]','[]',NULL,NULL,'333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','8d71bf6e6dbe8472472ab40c263b558723104493',0,NULL,'{}','[]','[]','its changes were already on staging, so it added no commit',NULL,1798191662120,1798191662842,0,0);
INSERT INTO entries VALUES(8,'revert-2','2f935b2a7dd209e839bd734c77ba4d7f28f9a90e','repo','landed',NULL,'[]','[]',NULL,NULL,'2f935b2a7dd209e839bd734c77ba4d7f28f9a90e','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2',0,'Revert second','{}','[]','["gate"]',NULL,2,1798191663643,1798191663994,0,0);
INSERT INTO entries VALUES(9,'parent','2609cda8e6f8d6b67cd66526cf8b92af742d6036','bob','queued',NULL,'[]','[]',NULL,NULL,NULL,NULL,'8d71bf6e6dbe8472472ab40c263b558723104493',3,NULL,'{}','[]','[]',NULL,NULL,1798191664265,NULL,0,0);
INSERT INTO entries VALUES(10,'child','04131cf6a7563a59a7476e405e0e5b4650351921','bob','queued',NULL,'[]','[]',NULL,NULL,NULL,NULL,'2609cda8e6f8d6b67cd66526cf8b92af742d6036',3,NULL,'{}','[]','[]',NULL,NULL,1798191664266,NULL,0,0);
CREATE TABLE entry_commits (
    commit_id TEXT NOT NULL,
    entry     INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (commit_id, entry)
) WITHOUT ROWID;
INSERT INTO entry_commits VALUES('2384a39c87bacd538d9e8fb3441c405480a2d20d',1);
INSERT INTO entry_commits VALUES('1931e1a4ca8f72b20ff8deb128e1337a08ec2a46',2);
INSERT INTO entry_commits VALUES('379d2be91d67083b4f307c9e3f5af5f23f7c5156',3);
INSERT INTO entry_commits VALUES('a0fc34cdd076b4b44dcd9e585dc4bc2169a63b91',4);
INSERT INTO entry_commits VALUES('ed6cca293eca9c4d9dc9f8a674d598c67bd117d1',5);
INSERT INTO entry_commits VALUES('7cf2d192b0ff0c7ef8f3feb16808195e7a23b1a3',6);
INSERT INTO entry_commits VALUES('2f935b2a7dd209e839bd734c77ba4d7f28f9a90e',8);
INSERT INTO entry_commits VALUES('2609cda8e6f8d6b67cd66526cf8b92af742d6036',9);
INSERT INTO entry_commits VALUES('04131cf6a7563a59a7476e405e0e5b4650351921',10);
INSERT INTO entry_commits VALUES('2609cda8e6f8d6b67cd66526cf8b92af742d6036',10);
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
INSERT INTO events VALUES(1,1798191661946,'enqueued',1,'ann','{"branch":"first","head":"2384a39c87bacd538d9e8fb3441c405480a2d20d"}','','0ec09b00dc779840404d815be6c58e094b119c122bba58f38c90d3fbfe3ff4e4');
INSERT INTO events VALUES(2,1798191661946,'enqueued',2,'ann','{"branch":"second","head":"1931e1a4ca8f72b20ff8deb128e1337a08ec2a46"}','0ec09b00dc779840404d815be6c58e094b119c122bba58f38c90d3fbfe3ff4e4','82a68855a4c4b810f4982ee03b1a8dd6b592647de4b5b6c44b58f783dfa40f3d');
INSERT INTO events VALUES(3,1798191661947,'enqueued',3,'ann','{"branch":"bad","head":"379d2be91d67083b4f307c9e3f5af5f23f7c5156"}','82a68855a4c4b810f4982ee03b1a8dd6b592647de4b5b6c44b58f783dfa40f3d','1b899fabf1bf005f6d467fe040c32199dbba46501d091f12430aedd729ca6423');
INSERT INTO events VALUES(4,1798191661947,'enqueued',4,'ann','{"branch":"clash","head":"a0fc34cdd076b4b44dcd9e585dc4bc2169a63b91"}','1b899fabf1bf005f6d467fe040c32199dbba46501d091f12430aedd729ca6423','4ecc5abd7c15a781d6835c855166e470bce6ac6b911c313f7176ce68656e71b9');
INSERT INTO events VALUES(5,1798191661955,'enqueued',5,'ann','{"branch":"cancelled","head":"ed6cca293eca9c4d9dc9f8a674d598c67bd117d1"}','4ecc5abd7c15a781d6835c855166e470bce6ac6b911c313f7176ce68656e71b9','9a10fa0e5489b12b42353854a4026d928c3a4dbb75e7eae358819c7c045d4504');
INSERT INTO events VALUES(6,1798191661956,'enqueued',6,'ann','{"branch":"superseded","head":"7cf2d192b0ff0c7ef8f3feb16808195e7a23b1a3"}','9a10fa0e5489b12b42353854a4026d928c3a4dbb75e7eae358819c7c045d4504','0ff6a3c5fd797cddefd3027a8fa78f38cfa4741c296288daa7065c629d6e2a58');
INSERT INTO events VALUES(7,1798191662001,'cancelled',5,'ann','{"by":"ann","branch":"cancelled","detail":"cancelled by ann"}','0ff6a3c5fd797cddefd3027a8fa78f38cfa4741c296288daa7065c629d6e2a58','a6a71a0d7918e2d67ba70971b348851bcd71513abc6046da93151f40eefd43a5');
INSERT INTO events VALUES(8,1798191662120,'enqueued',7,'ann','{"branch":"superseded","head":"1931e1a4ca8f72b20ff8deb128e1337a08ec2a46"}','a6a71a0d7918e2d67ba70971b348851bcd71513abc6046da93151f40eefd43a5','d3057e0e5a19814585f6630cc7a431b165eb0cba32eec65786017359e5ad8275');
INSERT INTO events VALUES(9,1798191662121,'superseded',6,'ann','{"by":7,"branch":"superseded","detail":"replaced by #7"}','d3057e0e5a19814585f6630cc7a431b165eb0cba32eec65786017359e5ad8275','d942311eaee20db8f007d0c58e9b612be4c45a52539043eef9fc4d0addfdd8d0');
INSERT INTO events VALUES(10,1798191662175,'runner_started',NULL,'repo','{"epoch":1,"pid":5201,"takeover":false}','d942311eaee20db8f007d0c58e9b612be4c45a52539043eef9fc4d0addfdd8d0','6d7417a2eb2f8410e08b21563a5810625b98aadf1566d81ca9b7ec043d8dcb27');
INSERT INTO events VALUES(11,1798191662317,'testing',1,'ann','{"branch":"first","waiting_for":null}','6d7417a2eb2f8410e08b21563a5810625b98aadf1566d81ca9b7ec043d8dcb27','c8637d2fa500225a79ad6329f2b612cb6ad17f5cd84ee064058ba1d19e5bfa49');
INSERT INTO events VALUES(12,1798191662318,'testing',2,'ann','{"branch":"second","waiting_for":null}','c8637d2fa500225a79ad6329f2b612cb6ad17f5cd84ee064058ba1d19e5bfa49','2e3004950b9e8d97b8b1cbd09892a01bfb17dfea6eacb424d85b0e657a44e791');
INSERT INTO events VALUES(13,1798191662318,'testing',3,'ann','{"branch":"bad","waiting_for":null}','2e3004950b9e8d97b8b1cbd09892a01bfb17dfea6eacb424d85b0e657a44e791','becfba38c11924ee0bb745cc6d47b57aa59bbd8af69c896a98ab2915aa6160f4');
INSERT INTO events VALUES(14,1798191662318,'testing',7,'ann','{"branch":"superseded","waiting_for":null}','becfba38c11924ee0bb745cc6d47b57aa59bbd8af69c896a98ab2915aa6160f4','11d912694ab6d03688b82c47ba5c4b6b94f78480fd6b2e4a3aeeb159f56dd213');
INSERT INTO events VALUES(15,1798191662318,'gate_started',NULL,NULL,'{"run":1,"purpose":"train","entries":[1,2,3,7],"commit":"c5b45dcc05a7873ccf2c80072c932af99ebf1dee"}','11d912694ab6d03688b82c47ba5c4b6b94f78480fd6b2e4a3aeeb159f56dd213','24e083a2f876ae12cfd7d71454b4bb1c8fc2d71532b4d832e5fa192abcd7c8bd');
INSERT INTO events VALUES(16,1798191662369,'queued',4,'ann','{"branch":"clash","waiting_for":"conflict"}','24e083a2f876ae12cfd7d71454b4bb1c8fc2d71532b4d832e5fa192abcd7c8bd','a6723eb186e39912b33ddd81cdf4e40048fa5ca52ad449387eb3af71e257bed0');
INSERT INTO events VALUES(17,1798191662438,'gate_ended',NULL,NULL,'{"run":1,"result":"red","check":"gate","detail":"exited with status 1"}','a6723eb186e39912b33ddd81cdf4e40048fa5ca52ad449387eb3af71e257bed0','dc9081eb0b9fbb7d42541fe2ad4549e628786324abe14ab86c0b15f9db6f10d9');
INSERT INTO events VALUES(18,1798191662466,'gate_started',NULL,NULL,'{"run":2,"purpose":"search","entries":[1,2],"commit":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2"}','dc9081eb0b9fbb7d42541fe2ad4549e628786324abe14ab86c0b15f9db6f10d9','77fdcf492103c0d8e7aeca5affdf7bd893a1b66f035f675e5755df279a4353db');
INSERT INTO events VALUES(19,1798191662508,'queued',3,'ann','{"branch":"bad","waiting_for":null}','77fdcf492103c0d8e7aeca5affdf7bd893a1b66f035f675e5755df279a4353db','29c4ccde9116509dfdbb5cd26bd5279c8422d875bea9f5bf408ebc4fcb2f9412');
INSERT INTO events VALUES(20,1798191662508,'queued',7,'ann','{"branch":"superseded","waiting_for":"dependency"}','29c4ccde9116509dfdbb5cd26bd5279c8422d875bea9f5bf408ebc4fcb2f9412','bb6a911fe949c06a82ce4f1266b8fff01d700f4c39f97d2fbd17b7d222ff1c75');
INSERT INTO events VALUES(21,1798191662582,'gate_ended',NULL,NULL,'{"run":2,"result":"green","check":null,"detail":null}','bb6a911fe949c06a82ce4f1266b8fff01d700f4c39f97d2fbd17b7d222ff1c75','2cfc9f205e6d96d91fb9b047ceb51c4a5a8322bd0ed4bffe54733adffa99a3c7');
INSERT INTO events VALUES(22,1798191662638,'published',NULL,NULL,'{"branch":"staging","remote":null,"from":"8d71bf6e6dbe8472472ab40c263b558723104493","commit":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2"}','2cfc9f205e6d96d91fb9b047ceb51c4a5a8322bd0ed4bffe54733adffa99a3c7','7616dfd7ce85271559b32cb10c23063e008a6d2d308029d272685257ce613897');
INSERT INTO events VALUES(23,1798191662639,'landed',1,'ann','{"commit":"2384a39c87bacd538d9e8fb3441c405480a2d20d","branch":"first","detail":null}','7616dfd7ce85271559b32cb10c23063e008a6d2d308029d272685257ce613897','e4ea5367072f11ad862a7c62e53534e842ca9ed02c7a7c5f6fc2940261c66cde');
INSERT INTO events VALUES(24,1798191662641,'landed',2,'ann','{"commit":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2","branch":"second","detail":null}','e4ea5367072f11ad862a7c62e53534e842ca9ed02c7a7c5f6fc2940261c66cde','4f20254c1cdbb07dce8ab4744476bea774e0ff80146ff2fb30c7f569c1571282');
INSERT INTO events VALUES(25,1798191662654,'testing',3,'ann','{"branch":"bad","waiting_for":null}','4f20254c1cdbb07dce8ab4744476bea774e0ff80146ff2fb30c7f569c1571282','45377369a9dce5a2512a5767c3324f930d6bd7c473057fbc23a9766bbcfbce2d');
INSERT INTO events VALUES(26,1798191662654,'gate_started',NULL,NULL,'{"run":3,"purpose":"search","entries":[3],"commit":"c5b45dcc05a7873ccf2c80072c932af99ebf1dee"}','45377369a9dce5a2512a5767c3324f930d6bd7c473057fbc23a9766bbcfbce2d','2c004a4e8193a5a6c02bcc3c4a553147f2f528b9813ed2de2c0d0d3008d81d43');
INSERT INTO events VALUES(27,1798191662680,'queued',4,'ann','{"branch":"clash","waiting_for":null}','2c004a4e8193a5a6c02bcc3c4a553147f2f528b9813ed2de2c0d0d3008d81d43','73aefd7bb02117b97d0c3a5c2427ed1895541c62aedcff6643b1f2d6b0adf191');
INSERT INTO events VALUES(28,1798191662681,'queued',7,'ann','{"branch":"superseded","waiting_for":null}','73aefd7bb02117b97d0c3a5c2427ed1895541c62aedcff6643b1f2d6b0adf191','660b7e9ee9b34c0e688f82cc75d0ca3db03c31096551d84d7ee1daf7f4cc8f70');
INSERT INTO events VALUES(29,1798191662727,'gate_ended',NULL,NULL,'{"run":3,"result":"red","check":"gate","detail":"exited with status 1"}','660b7e9ee9b34c0e688f82cc75d0ca3db03c31096551d84d7ee1daf7f4cc8f70','94d1b8f11999d97032461d688c733a9c080bb0ccdd2203fbe2cc98d4eefa8852');
INSERT INTO events VALUES(30,1798191662818,'rejected',4,'ann','{"reason":"conflict","with":[1],"branch":"clash","detail":"it conflicts with first (#1), which has landed"}','94d1b8f11999d97032461d688c733a9c080bb0ccdd2203fbe2cc98d4eefa8852','d2900fa34ad723a0921fee67c62db5a430f1735ec0af723d95a342227344a102');
INSERT INTO events VALUES(31,1798191662842,'landed',7,'ann','{"commit":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2","branch":"superseded","detail":"its changes were already on staging, so it added no commit"}','d2900fa34ad723a0921fee67c62db5a430f1735ec0af723d95a342227344a102','873249ea7cd7aedc47cbf651b83a247195223340e9f57767fe20a13d0c0fbeca');
INSERT INTO events VALUES(32,1798191662863,'gate_started',NULL,NULL,'{"run":4,"purpose":"control","entries":[],"commit":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2"}','873249ea7cd7aedc47cbf651b83a247195223340e9f57767fe20a13d0c0fbeca','f63dab1afd89cca35169260ec873dcbc11dce9104de9f1598ac1e0b4bcf8a553');
INSERT INTO events VALUES(33,1798191662892,'queued',3,'ann','{"branch":"bad","waiting_for":null}','f63dab1afd89cca35169260ec873dcbc11dce9104de9f1598ac1e0b4bcf8a553','92d4e0b6d277a4f4695af6bb06f0ade3a4db88ab5588a11cc3651a8541683205');
INSERT INTO events VALUES(34,1798191662954,'gate_ended',NULL,NULL,'{"run":4,"result":"green","check":null,"detail":null}','92d4e0b6d277a4f4695af6bb06f0ade3a4db88ab5588a11cc3651a8541683205','b3d1e7a6a05090157a319ba738774697c3f3917df06a1afec2f1fb18ae440f92');
INSERT INTO events VALUES(35,1798191662970,'testing',3,'ann','{"branch":"bad","waiting_for":null}','b3d1e7a6a05090157a319ba738774697c3f3917df06a1afec2f1fb18ae440f92','2a11b10d0a242e0cbef6ae0ecf5b283d2dc3632e23e414de056134abc59a9b8b');
INSERT INTO events VALUES(36,1798191662970,'gate_started',NULL,NULL,'{"run":5,"purpose":"retry","entries":[3],"commit":"c5b45dcc05a7873ccf2c80072c932af99ebf1dee"}','2a11b10d0a242e0cbef6ae0ecf5b283d2dc3632e23e414de056134abc59a9b8b','96b80fa6bc53e0b6a3dfc89e770dc3e5e488a489c18987b7a1f73f2da10cc0bf');
INSERT INTO events VALUES(37,1798191663072,'gate_ended',NULL,NULL,'{"run":5,"result":"red","check":"gate","detail":"exited with status 1"}','96b80fa6bc53e0b6a3dfc89e770dc3e5e488a489c18987b7a1f73f2da10cc0bf','c6fd3fe130d08015c278563e5c18c019b3abb7c1ef041d6e760df5398c09635e');
INSERT INTO events VALUES(38,1798191663092,'rejected',3,'ann','{"reason":"gate","with":[],"branch":"bad","detail":"the gate exited with status 1"}','c6fd3fe130d08015c278563e5c18c019b3abb7c1ef041d6e760df5398c09635e','97a42986fb9aa01916247e9ada143d5e342263140586162b0e36203f7859c00c');
INSERT INTO events VALUES(39,1798191663290,'gate_started',NULL,NULL,'{"run":6,"purpose":"promote","entries":[],"commit":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2"}','97a42986fb9aa01916247e9ada143d5e342263140586162b0e36203f7859c00c','39c7f1e8bfbe46704fb262a38d7c170179d35bbfbf87394c5b84b922ebd052f9');
INSERT INTO events VALUES(40,1798191663364,'gate_ended',NULL,NULL,'{"run":6,"result":"green","check":null,"detail":null}','39c7f1e8bfbe46704fb262a38d7c170179d35bbfbf87394c5b84b922ebd052f9','aae98f3d8dd6d6811b7b2cc0f4803cd03076396cf6015b141049d6192d08eb82');
INSERT INTO events VALUES(41,1798191663502,'promoted',NULL,'repo','{"branch":"main","remote":null,"from":"8d71bf6e6dbe8472472ab40c263b558723104493","commit":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2"}','aae98f3d8dd6d6811b7b2cc0f4803cd03076396cf6015b141049d6192d08eb82','10012167c48cddfadb4b9c68aeb420af6da45b4eb4b7ee6deeb0890194c6ecdc');
INSERT INTO events VALUES(42,1798191663649,'enqueued',8,'repo','{"branch":"revert-2","head":"2f935b2a7dd209e839bd734c77ba4d7f28f9a90e"}','10012167c48cddfadb4b9c68aeb420af6da45b4eb4b7ee6deeb0890194c6ecdc','06b1e2709b3b23383ff6ec16a52dcfc4b17648219f3839fe03c563a75f10d179');
INSERT INTO events VALUES(43,1798191663749,'runner_started',NULL,'repo','{"epoch":2,"pid":5823,"takeover":false}','06b1e2709b3b23383ff6ec16a52dcfc4b17648219f3839fe03c563a75f10d179','cd2daa5678650558ff5bb8a47fb1a9d7a5f0f929c1beb03b89013d3b932d55fd');
INSERT INTO events VALUES(44,1798191663845,'testing',8,'repo','{"branch":"revert-2","waiting_for":null}','cd2daa5678650558ff5bb8a47fb1a9d7a5f0f929c1beb03b89013d3b932d55fd','8fd4e48431290cee78b96f50163220022af58a297231d1881505cf082c45f38c');
INSERT INTO events VALUES(45,1798191663846,'gate_started',NULL,NULL,'{"run":7,"purpose":"train","entries":[8],"commit":"2f935b2a7dd209e839bd734c77ba4d7f28f9a90e"}','8fd4e48431290cee78b96f50163220022af58a297231d1881505cf082c45f38c','ac0bbbc18e159ca25d5fca041e9cd405549194d35178fc047341550987a02d75');
INSERT INTO events VALUES(46,1798191663942,'gate_ended',NULL,NULL,'{"run":7,"result":"green","check":null,"detail":null}','ac0bbbc18e159ca25d5fca041e9cd405549194d35178fc047341550987a02d75','32f5951bdd99b024b5463f58791c3b35d7a5b7d225f6d7c4557866126ee1e4f6');
INSERT INTO events VALUES(47,1798191663994,'published',NULL,NULL,'{"branch":"staging","remote":null,"from":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2","commit":"2f935b2a7dd209e839bd734c77ba4d7f28f9a90e"}','32f5951bdd99b024b5463f58791c3b35d7a5b7d225f6d7c4557866126ee1e4f6','039cc42b52d77128405004533a00caae293d7a24998f6f8ce9aaa3c83b585232');
INSERT INTO events VALUES(48,1798191663994,'landed',8,'repo','{"commit":"2f935b2a7dd209e839bd734c77ba4d7f28f9a90e","branch":"revert-2","detail":null}','039cc42b52d77128405004533a00caae293d7a24998f6f8ce9aaa3c83b585232','14c806d95a9ce778f61899650b5d478dc859fe0149815defb97a124c34220333');
INSERT INTO events VALUES(49,1798191664265,'enqueued',9,'bob','{"branch":"parent","head":"2609cda8e6f8d6b67cd66526cf8b92af742d6036"}','14c806d95a9ce778f61899650b5d478dc859fe0149815defb97a124c34220333','4669f780e46c791063aa0937c0c0a95a4f1a8e278d49cf2d0f398967c5068544');
INSERT INTO events VALUES(50,1798191664266,'enqueued',10,'bob','{"branch":"child","head":"04131cf6a7563a59a7476e405e0e5b4650351921"}','4669f780e46c791063aa0937c0c0a95a4f1a8e278d49cf2d0f398967c5068544','52abd02c286005ea8117c15584c8afd9e0d8185a6d525ec6a57395339be7167e');
INSERT INTO events VALUES(51,1798191664356,'reviewed',9,'ann','{"head":"2609cda8e6f8d6b67cd66526cf8b92af742d6036","fork":"8d71bf6e6dbe8472472ab40c263b558723104493","approved":true,"detail":"Reads well"}','52abd02c286005ea8117c15584c8afd9e0d8185a6d525ec6a57395339be7167e','f1d0517058b305f6d869bc546a50e73a24d3ab93a60bbdee0cdd97cf0f1f66b5');
INSERT INTO events VALUES(52,1798191664401,'claimed',NULL,'ann','{"scopes":["src","deps.lock","symbol:Session=rename"],"branch":"main","detail":"Rename the session"}','f1d0517058b305f6d869bc546a50e73a24d3ab93a60bbdee0cdd97cf0f1f66b5','7f5422a60751fe14f9ba59f98d66b3fded0f960c46474e6cd2db2f76f9e10844');
INSERT INTO events VALUES(53,1798191664545,'finding',NULL,'cy','{"finding":1,"severity":"high","scope":"symbol:Session","detail":"ann will rename symbol:Session (Rename the session), and cy will modify symbol:Session (Add a field): work that uses the old name will merge cleanly and break"}','7f5422a60751fe14f9ba59f98d66b3fded0f960c46474e6cd2db2f76f9e10844','544fcced88399067b7b693200fcead4b249c8a9e6a6adf8fa1be8a3e62125392');
INSERT INTO events VALUES(54,1798191664545,'claimed',NULL,'cy','{"scopes":["symbol:Session=modify"],"branch":"main","detail":"Add a field"}','544fcced88399067b7b693200fcead4b249c8a9e6a6adf8fa1be8a3e62125392','217c757eb2802576646b7b82b564273eee6de88e5956e9ee53d6efedbad74c5f');
INSERT INTO events VALUES(55,1798191664626,'claim_refused',NULL,'cy','{"scopes":["src"],"holders":["ann"]}','217c757eb2802576646b7b82b564273eee6de88e5956e9ee53d6efedbad74c5f','815d3826745da5974f7e16fff83cb6956308a6279e7a03ca9629e498020e1033');
INSERT INTO events VALUES(56,1798191664659,'paused',NULL,'repo','{"reason":"manual","detail":"repo paused it: Upgrading"}','815d3826745da5974f7e16fff83cb6956308a6279e7a03ca9629e498020e1033','4eb05a5240daae4924000903ca79d505e34de426df93c14ec70d1e800aa55c61');
CREATE TABLE lease (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    epoch    INTEGER NOT NULL,
    process  TEXT NOT NULL,
    agent    TEXT NOT NULL,
    since    INTEGER NOT NULL,
    released INTEGER NOT NULL
);
INSERT INTO lease VALUES(1,2,'{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}','repo',1798191663749,1);
CREATE TABLE queue (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    revision INTEGER NOT NULL,
    handled  INTEGER NOT NULL,
    swept_at INTEGER NOT NULL
);
INSERT INTO queue VALUES(1,13,9,1798191663110);
CREATE TABLE pause (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    reason  TEXT NOT NULL,
    message TEXT NOT NULL,
    hint    TEXT NOT NULL,
    log     TEXT,
    since   INTEGER NOT NULL,
    context TEXT NOT NULL
);
INSERT INTO pause VALUES(1,'manual','repo paused it: Upgrading','land resume',NULL,1798191664658,'');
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
INSERT INTO moves VALUES(1,'landing','staging',NULL,'8d71bf6e6dbe8472472ab40c263b558723104493','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','[{"entry":1,"on":"8d71bf6e6dbe8472472ab40c263b558723104493","commit":"2384a39c87bacd538d9e8fb3441c405480a2d20d","brings":["2384a39c87bacd538d9e8fb3441c405480a2d20d"],"note":null},{"entry":2,"on":"2384a39c87bacd538d9e8fb3441c405480a2d20d","commit":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2","brings":["1931e1a4ca8f72b20ff8deb128e1337a08ec2a46"],"note":null}]','["gate"]',1798191662619,'done');
INSERT INTO moves VALUES(2,'promotion','main',NULL,'8d71bf6e6dbe8472472ab40c263b558723104493','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','[]','["gate"]',1798191663402,'done');
INSERT INTO moves VALUES(3,'landing','staging',NULL,'333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','2f935b2a7dd209e839bd734c77ba4d7f28f9a90e','[{"entry":8,"on":"333db2dfe081819d5d8ea7c7aa4ea70937fda7c2","commit":"2f935b2a7dd209e839bd734c77ba4d7f28f9a90e","brings":["2f935b2a7dd209e839bd734c77ba4d7f28f9a90e"],"note":null}]','["gate"]',1798191663962,'done');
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
);
INSERT INTO runs VALUES(1,'train','[1,2,3,7]','8d71bf6e6dbe8472472ab40c263b558723104493','c5b45dcc05a7873ccf2c80072c932af99ebf1dee','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/1.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798191662318,1798191662437);
INSERT INTO runs VALUES(2,'search','[1,2]','8d71bf6e6dbe8472472ab40c263b558723104493','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/2.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798191662465,1798191662582);
INSERT INTO runs VALUES(3,'search','[3]','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','c5b45dcc05a7873ccf2c80072c932af99ebf1dee','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/3.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798191662654,1798191662727);
INSERT INTO runs VALUES(4,'control','[]','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/4.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798191662863,1798191662954);
INSERT INTO runs VALUES(5,'retry','[3]','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','c5b45dcc05a7873ccf2c80072c932af99ebf1dee','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/5.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798191662970,1798191663071);
INSERT INTO runs VALUES(6,'promote','[]','8d71bf6e6dbe8472472ab40c263b558723104493','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/6.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',NULL,1798191663289,1798191663363);
INSERT INTO runs VALUES(7,'train','[8]','333db2dfe081819d5d8ea7c7aa4ea70937fda7c2','2f935b2a7dd209e839bd734c77ba4d7f28f9a90e','8f4c4a67bf14102addba6b76f43ba31d806aabf2','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/7.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',2,1798191663846,1798191663941);
CREATE TABLE greens (
    tree       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    check_name TEXT NOT NULL,
    at         INTEGER NOT NULL,
    PRIMARY KEY (tree, digest, check_name)
) WITHOUT ROWID;
INSERT INTO greens VALUES('8f4c4a67bf14102addba6b76f43ba31d806aabf2','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798191663942);
INSERT INTO greens VALUES('8f4c4a67bf14102addba6b76f43ba31d806aabf2','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','gate',1798191663942);
INSERT INTO greens VALUES('ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798191663072);
INSERT INTO greens VALUES('aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798191663364);
INSERT INTO greens VALUES('aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','gate',1798191663364);
CREATE TABLE reviews (
    head     TEXT NOT NULL,
    fork     TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    approved INTEGER NOT NULL,
    note     TEXT,
    at       INTEGER NOT NULL,
    PRIMARY KEY (head, fork, reviewer)
) WITHOUT ROWID;
INSERT INTO reviews VALUES('2609cda8e6f8d6b67cd66526cf8b92af742d6036','8d71bf6e6dbe8472472ab40c263b558723104493','ann',1,'Reads well',1798191664347);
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
INSERT INTO claims VALUES(1,'src','src','src','[]','ann','','main','Rename the session',1798191664400,284018400000,2082210064400,2082209764400);
INSERT INTO claims VALUES(2,'deps.lock','deps.lock','deps.lock','["locks"]','ann','','main','Rename the session',1798191664400,284018400000,2082210064400,2082209764400);
INSERT INTO claims VALUES(3,'symbol:Session=rename',NULL,'/symbol/session','[]','ann','','main','Rename the session',1798191664400,284018400000,2082210064400,2082209764400);
INSERT INTO claims VALUES(4,'symbol:Session=modify',NULL,'/symbol/session','[]','cy','','main','Add a field',1798191664544,284018400000,2082210064544,2082209764544);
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
);
INSERT INTO notices VALUES(1,'ann','landed','first (#1) landed as 2384a39c87','land sync, before more work on this branch',1798191663142);
INSERT INTO notices VALUES(2,'ann','landed','second (#2) landed as 333db2dfe0','land sync, before more work on this branch',1798191663142);
INSERT INTO notices VALUES(3,'ann','rejected','clash (#4) was rejected: it conflicts with first (#1), which has landed (first)','land sync, settle the conflict, then land enqueue',1798191663142);
INSERT INTO notices VALUES(4,'ann','landed','superseded (#7) landed: its changes were already on staging, so it added no commit','land sync, before more work on this branch',1798191663142);
INSERT INTO notices VALUES(5,'ann','rejected','bad (#3) was rejected: the gate exited with status 1 (log: logs/5.log)','land sync, fix it, commit, then land enqueue (if it passes for you: land show 3 --why)',1798191663142);
INSERT INTO notices VALUES(6,'repo','landed','revert-2 (#8) landed as 2f935b2a7d','land sync, before more work on this branch',1798191664066);
INSERT INTO notices VALUES(7,'bob','approved','ann approved parent (#9): Reads well','land wait 9',1798191664356);
INSERT INTO notices VALUES(8,'ann','finding','finding 1 (high): ann will rename symbol:Session (Rename the session), and cy will modify symbol:Session (Add a field): work that uses the old name will merge cleanly and break','land the rename first and use the new name, or keep the old one as an alias; then land resolve 1 --reason ''WHAT WAS DECIDED''',1798191664545);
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
COMMIT;
PRAGMA user_version = 2;
