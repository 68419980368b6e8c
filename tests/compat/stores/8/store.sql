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
, target INTEGER NOT NULL DEFAULT 1, lands_again INTEGER REFERENCES entries, resolved TEXT NOT NULL DEFAULT '[]', failed_tests TEXT NOT NULL DEFAULT '[]', flaky_tests TEXT NOT NULL DEFAULT '[]', lost_tests TEXT NOT NULL DEFAULT '[]', probed INTEGER NOT NULL DEFAULT 0, holds TEXT NOT NULL DEFAULT '[]', fixes INTEGER REFERENCES entries, follows INTEGER REFERENCES entries, dismissed INTEGER NOT NULL DEFAULT 0, given_up INTEGER NOT NULL DEFAULT 0, shipping TEXT, backports INTEGER REFERENCES entries);
INSERT INTO entries VALUES(1,'first','f7d796ace2a4fe0372aa9858683d2c76cfecba44','ann','landed',NULL,'[]','[]',NULL,NULL,'f7d796ace2a4fe0372aa9858683d2c76cfecba44','1e2040c998a87ae77fe51ab3592be59d34ead70b','1e2040c998a87ae77fe51ab3592be59d34ead70b',0,'Sum''mary, ünïcode','{"model":"m"}','[]','["gate"]',NULL,NULL,1798233262476,1798233262974,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,'shipped',NULL);
INSERT INTO entries VALUES(2,'second','750c8d7b89903d0f3b69979cf9480dfc34da85bc','ann','landed',NULL,'[]','[]',NULL,NULL,'2825a0522ad3a7189caf186a8e33e3127751b741','f7d796ace2a4fe0372aa9858683d2c76cfecba44','1e2040c998a87ae77fe51ab3592be59d34ead70b',0,'Sum''mary, ünïcode','{"model":"m"}','[]','["gate"]',NULL,NULL,1798233262477,1798233262974,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,'shipped',NULL);
INSERT INTO entries VALUES(3,'bad','dab5b634634b5dd83ad8143b4889198c9ee5e173','ann','rejected','gate','[]','[]','logs/red.log',NULL,NULL,NULL,'1e2040c998a87ae77fe51ab3592be59d34ead70b',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','the gate exited with status 1',NULL,1798233262478,1798233263522,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,NULL,NULL);
INSERT INTO entries VALUES(4,'clash','d027bf3858e6ed3a0b5b9d98c25d1396314b1e53','ann','rejected','conflict','["first"]','[1]',NULL,NULL,NULL,NULL,'1e2040c998a87ae77fe51ab3592be59d34ead70b',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','it conflicts with first (#1), which has landed',NULL,1798233262478,1798233263186,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,NULL,NULL);
INSERT INTO entries VALUES(5,'cancelled','da4b92aff1619d483be9e58f53786cf907b00c99','ann','cancelled',NULL,'[]','[]',NULL,NULL,NULL,NULL,'1e2040c998a87ae77fe51ab3592be59d34ead70b',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','cancelled by ann',NULL,1798233262478,1798233262510,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,NULL,NULL);
INSERT INTO entries VALUES(6,'superseded','cac6a5286cde44119413eec8680b9741a4f997c4','ann','superseded',NULL,'[]','[]',NULL,NULL,NULL,NULL,'1e2040c998a87ae77fe51ab3592be59d34ead70b',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','replaced by #7',NULL,1798233262478,1798233262581,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,NULL,NULL);
INSERT INTO entries VALUES(7,'superseded','750c8d7b89903d0f3b69979cf9480dfc34da85bc','ann','landed',NULL,'[]','[]',NULL,NULL,'2825a0522ad3a7189caf186a8e33e3127751b741','2825a0522ad3a7189caf186a8e33e3127751b741','1e2040c998a87ae77fe51ab3592be59d34ead70b',0,'Sum''mary, ünïcode','{"model":"m"}','[]','[]','its changes were already on staging, so it added no commit',NULL,1798233262580,1798233263208,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,'shipped',NULL);
INSERT INTO entries VALUES(8,'revert-2','089321332be954f2da41ef85ba9540046532ff4e','repo','landed',NULL,'[]','[]',NULL,NULL,'089321332be954f2da41ef85ba9540046532ff4e','2825a0522ad3a7189caf186a8e33e3127751b741','2825a0522ad3a7189caf186a8e33e3127751b741',0,'Revert second','{}','[]','["gate"]',NULL,2,1798233263981,1798233264298,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,NULL,NULL);
INSERT INTO entries VALUES(9,'parent','052ffe104a68613b85220cb76265d896d85632cf','bob','queued',NULL,'[]','[]',NULL,NULL,NULL,NULL,'1e2040c998a87ae77fe51ab3592be59d34ead70b',3,NULL,'{}','[]','[]',NULL,NULL,1798233264455,NULL,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,NULL,NULL);
INSERT INTO entries VALUES(10,'child','ebda5ef90e4b7ea052c445e38a8332ce2d3caf13','bob','queued',NULL,'[]','[]',NULL,NULL,NULL,NULL,'052ffe104a68613b85220cb76265d896d85632cf',3,NULL,'{}','[]','[]',NULL,NULL,1798233264456,NULL,0,0,1,NULL,'[]','[]','[]','[]',0,'[]',NULL,NULL,0,0,NULL,NULL);
CREATE TABLE entry_commits (
    commit_id TEXT NOT NULL,
    entry     INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (commit_id, entry)
) WITHOUT ROWID;
INSERT INTO entry_commits VALUES('f7d796ace2a4fe0372aa9858683d2c76cfecba44',1);
INSERT INTO entry_commits VALUES('750c8d7b89903d0f3b69979cf9480dfc34da85bc',2);
INSERT INTO entry_commits VALUES('dab5b634634b5dd83ad8143b4889198c9ee5e173',3);
INSERT INTO entry_commits VALUES('d027bf3858e6ed3a0b5b9d98c25d1396314b1e53',4);
INSERT INTO entry_commits VALUES('da4b92aff1619d483be9e58f53786cf907b00c99',5);
INSERT INTO entry_commits VALUES('cac6a5286cde44119413eec8680b9741a4f997c4',6);
INSERT INTO entry_commits VALUES('089321332be954f2da41ef85ba9540046532ff4e',8);
INSERT INTO entry_commits VALUES('052ffe104a68613b85220cb76265d896d85632cf',9);
INSERT INTO entry_commits VALUES('052ffe104a68613b85220cb76265d896d85632cf',10);
INSERT INTO entry_commits VALUES('ebda5ef90e4b7ea052c445e38a8332ce2d3caf13',10);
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
INSERT INTO events VALUES(1,1798233262477,'enqueued',1,'ann','{"branch":"first","head":"f7d796ace2a4fe0372aa9858683d2c76cfecba44"}','','5e5560719b884b90adab8b19fe27ec5c5b9965abb8751cdba24ad5225bf245a5');
INSERT INTO events VALUES(2,1798233262478,'enqueued',2,'ann','{"branch":"second","head":"750c8d7b89903d0f3b69979cf9480dfc34da85bc"}','5e5560719b884b90adab8b19fe27ec5c5b9965abb8751cdba24ad5225bf245a5','1ebdef534e4959f9f9b9267cf57c8a5ec4a8b65b12e93b5376568b658d127153');
INSERT INTO events VALUES(3,1798233262478,'enqueued',3,'ann','{"branch":"bad","head":"dab5b634634b5dd83ad8143b4889198c9ee5e173"}','1ebdef534e4959f9f9b9267cf57c8a5ec4a8b65b12e93b5376568b658d127153','2b2bf48a8c84ec2bc645c943f81727194c5f649bf9aa4d0e41cf929e70c34461');
INSERT INTO events VALUES(4,1798233262478,'enqueued',4,'ann','{"branch":"clash","head":"d027bf3858e6ed3a0b5b9d98c25d1396314b1e53"}','2b2bf48a8c84ec2bc645c943f81727194c5f649bf9aa4d0e41cf929e70c34461','a37b82b3f29a505067f6ccbe078868a0cce630469e85c62363f003d24eb8144e');
INSERT INTO events VALUES(5,1798233262478,'enqueued',5,'ann','{"branch":"cancelled","head":"da4b92aff1619d483be9e58f53786cf907b00c99"}','a37b82b3f29a505067f6ccbe078868a0cce630469e85c62363f003d24eb8144e','4d414e2666b81c2ec2dcb9d56585c4d2ae12757a49cc5265c5420be7e1678410');
INSERT INTO events VALUES(6,1798233262478,'enqueued',6,'ann','{"branch":"superseded","head":"cac6a5286cde44119413eec8680b9741a4f997c4"}','4d414e2666b81c2ec2dcb9d56585c4d2ae12757a49cc5265c5420be7e1678410','af5ffd230085c8d1e8edc7cfbaabc7d3a66aad751d6dbe90ba4f069e040fdf9e');
INSERT INTO events VALUES(7,1798233262515,'cancelled',5,'ann','{"by":"ann","branch":"cancelled","detail":"cancelled by ann"}','af5ffd230085c8d1e8edc7cfbaabc7d3a66aad751d6dbe90ba4f069e040fdf9e','ed3f85a8ca5876c7bef6e0106c2e23e3f80d8d99c90dd57c1d47fea5487025cc');
INSERT INTO events VALUES(8,1798233262580,'enqueued',7,'ann','{"branch":"superseded","head":"750c8d7b89903d0f3b69979cf9480dfc34da85bc"}','ed3f85a8ca5876c7bef6e0106c2e23e3f80d8d99c90dd57c1d47fea5487025cc','29da189e9b90d14953e5a7f4a319a650b651e5f640f0241d078c23e1d7fcd553');
INSERT INTO events VALUES(9,1798233262581,'superseded',6,'ann','{"by":7,"branch":"superseded","detail":"replaced by #7"}','29da189e9b90d14953e5a7f4a319a650b651e5f640f0241d078c23e1d7fcd553','864127342346ecf86dceab36d1aa94b2ac367c3096f4c527f387e4fcbdaa1473');
INSERT INTO events VALUES(10,1798233262625,'runner_started',NULL,'repo','{"epoch":1,"pid":20998,"takeover":false}','864127342346ecf86dceab36d1aa94b2ac367c3096f4c527f387e4fcbdaa1473','d4515c489fc55719efd4b234ed2a1f349657354eb22b1e36757ac379024e1210');
INSERT INTO events VALUES(11,1798233262761,'testing',1,'ann','{"branch":"first","waiting_for":null}','d4515c489fc55719efd4b234ed2a1f349657354eb22b1e36757ac379024e1210','f62216adcfed6632b026f89a1c8553c2a230a8abecad4305eeb7ef418d60f707');
INSERT INTO events VALUES(12,1798233262761,'testing',2,'ann','{"branch":"second","waiting_for":null}','f62216adcfed6632b026f89a1c8553c2a230a8abecad4305eeb7ef418d60f707','866abf3dc2b35a132669e0b47b578272dfd6732b9c7995f399b1b9ba2d2e9603');
INSERT INTO events VALUES(13,1798233262761,'testing',3,'ann','{"branch":"bad","waiting_for":null}','866abf3dc2b35a132669e0b47b578272dfd6732b9c7995f399b1b9ba2d2e9603','0397dd097fda47efe3178732660115720a192659280b984420be52107db6c15b');
INSERT INTO events VALUES(14,1798233262761,'testing',7,'ann','{"branch":"superseded","waiting_for":null}','0397dd097fda47efe3178732660115720a192659280b984420be52107db6c15b','c8d25e994fd87c53434bcec9c027caa380804c98d453e2b72f77854d35f161c9');
INSERT INTO events VALUES(15,1798233262763,'gate_started',NULL,NULL,'{"run":1,"purpose":"train","entries":[1,2,3,7],"commit":"c8c8ee1dfb74efd9aa9d0c9768892f07a76dd638"}','c8d25e994fd87c53434bcec9c027caa380804c98d453e2b72f77854d35f161c9','4e7abdf9c2dc65dac17999f3f981758e8b3cb88b4ac4b4c4e67ba534e8e28aaf');
INSERT INTO events VALUES(16,1798233262775,'queued',4,'ann','{"branch":"clash","waiting_for":"conflict"}','4e7abdf9c2dc65dac17999f3f981758e8b3cb88b4ac4b4c4e67ba534e8e28aaf','0f0a029f62d47d85eb4288fdd580816dd57478d9da5441e3a8db402203393ad5');
INSERT INTO events VALUES(17,1798233262821,'gate_ended',NULL,NULL,'{"run":1,"result":"red","check":"gate","detail":"exited with status 1"}','0f0a029f62d47d85eb4288fdd580816dd57478d9da5441e3a8db402203393ad5','95305693fe32ff76487083c32dae61afe50c86bfac81eff47b2301b4f792996a');
INSERT INTO events VALUES(18,1798233262833,'gate_started',NULL,NULL,'{"run":2,"purpose":"search","entries":[1,2],"commit":"2825a0522ad3a7189caf186a8e33e3127751b741"}','95305693fe32ff76487083c32dae61afe50c86bfac81eff47b2301b4f792996a','a567c7b6b47c79aaa44263dfd1a11cc4487a719c61ab36a6df486ed2f5075cdc');
INSERT INTO events VALUES(19,1798233262838,'queued',3,'ann','{"branch":"bad","waiting_for":null}','a567c7b6b47c79aaa44263dfd1a11cc4487a719c61ab36a6df486ed2f5075cdc','857e2be2bd536b0ff150fa435e737d54b8045ea856c4d6d75fa9e4b0ae3631a7');
INSERT INTO events VALUES(20,1798233262838,'queued',7,'ann','{"branch":"superseded","waiting_for":"dependency"}','857e2be2bd536b0ff150fa435e737d54b8045ea856c4d6d75fa9e4b0ae3631a7','dc8bf07d6493509a7ee327813b587a672d514b82a326125671c0c6cd4ea4fcaa');
INSERT INTO events VALUES(21,1798233262934,'gate_ended',NULL,NULL,'{"run":2,"result":"green","check":null,"detail":null}','dc8bf07d6493509a7ee327813b587a672d514b82a326125671c0c6cd4ea4fcaa','492a0650232b1faaec613bc7e853cd847fea669f407f5130f989a827d04549ed');
INSERT INTO events VALUES(22,1798233262973,'published',NULL,NULL,'{"branch":"staging","remote":null,"from":"1e2040c998a87ae77fe51ab3592be59d34ead70b","commit":"2825a0522ad3a7189caf186a8e33e3127751b741"}','492a0650232b1faaec613bc7e853cd847fea669f407f5130f989a827d04549ed','9feaa7204b8a63e6a9c9321f5946fcad5a65d07e322184fb55867ace45caa308');
INSERT INTO events VALUES(23,1798233262974,'landed',1,'ann','{"commit":"f7d796ace2a4fe0372aa9858683d2c76cfecba44","branch":"first","detail":null}','9feaa7204b8a63e6a9c9321f5946fcad5a65d07e322184fb55867ace45caa308','d716b02b8628c66c23b1b5e4ed738f730f6c9663f4d7be6de1eb261f53b7b071');
INSERT INTO events VALUES(24,1798233262974,'landed',2,'ann','{"commit":"2825a0522ad3a7189caf186a8e33e3127751b741","branch":"second","detail":null}','d716b02b8628c66c23b1b5e4ed738f730f6c9663f4d7be6de1eb261f53b7b071','99b43e1a8562e4972b4aedc7fb5d69ccb0f21ac9346fb94c5adfc0e0b4954109');
INSERT INTO events VALUES(25,1798233262986,'testing',3,'ann','{"branch":"bad","waiting_for":null}','99b43e1a8562e4972b4aedc7fb5d69ccb0f21ac9346fb94c5adfc0e0b4954109','880fdb458e0fc69826db6a114e4dffa606ab01f81d952247b552a44700a176eb');
INSERT INTO events VALUES(26,1798233262986,'gate_started',NULL,NULL,'{"run":3,"purpose":"search","entries":[3],"commit":"c8c8ee1dfb74efd9aa9d0c9768892f07a76dd638"}','880fdb458e0fc69826db6a114e4dffa606ab01f81d952247b552a44700a176eb','d53dfcd0732036d9e53f0909ef5030b107b50855ca704372ddb706030d07e512');
INSERT INTO events VALUES(27,1798233262999,'queued',4,'ann','{"branch":"clash","waiting_for":null}','d53dfcd0732036d9e53f0909ef5030b107b50855ca704372ddb706030d07e512','e5b1efa9828115c7e43868120067305dde4d8b8bc778e381e0134217444df9ae');
INSERT INTO events VALUES(28,1798233262999,'queued',7,'ann','{"branch":"superseded","waiting_for":null}','e5b1efa9828115c7e43868120067305dde4d8b8bc778e381e0134217444df9ae','91889bb01ab0cd9084ecd17e419d9964825a153450a8c6ccaa5b1960d5f7b1ea');
INSERT INTO events VALUES(29,1798233263104,'gate_ended',NULL,NULL,'{"run":3,"result":"red","check":"gate","detail":"exited with status 1"}','91889bb01ab0cd9084ecd17e419d9964825a153450a8c6ccaa5b1960d5f7b1ea','80103ca3222f13286040cc2e85850045df835b53001f6e04b5cdb078968c7b35');
INSERT INTO events VALUES(30,1798233263186,'rejected',4,'ann','{"reason":"conflict","with":[1],"branch":"clash","detail":"it conflicts with first (#1), which has landed"}','80103ca3222f13286040cc2e85850045df835b53001f6e04b5cdb078968c7b35','4b29830dae5541000f8c0bf3c72011759f218ea972cfe5e3ea0a3ee3fef44105');
INSERT INTO events VALUES(31,1798233263209,'landed',7,'ann','{"commit":"2825a0522ad3a7189caf186a8e33e3127751b741","branch":"superseded","detail":"its changes were already on staging, so it added no commit"}','4b29830dae5541000f8c0bf3c72011759f218ea972cfe5e3ea0a3ee3fef44105','2f26c1ba9355ffcb866219bdcb76a3c3f23c7bf04c855efa687a22fb65f6798a');
INSERT INTO events VALUES(32,1798233263221,'gate_started',NULL,NULL,'{"run":4,"purpose":"control","entries":[],"commit":"2825a0522ad3a7189caf186a8e33e3127751b741"}','2f26c1ba9355ffcb866219bdcb76a3c3f23c7bf04c855efa687a22fb65f6798a','87138358b90ab521ff6d9dc88623659a543d9fdea4f1fa6970292ab784265fd0');
INSERT INTO events VALUES(33,1798233263242,'queued',3,'ann','{"branch":"bad","waiting_for":null}','87138358b90ab521ff6d9dc88623659a543d9fdea4f1fa6970292ab784265fd0','d3949d03e141525791857de1bdbb720905f336b15634607a29d7036da0ffe8aa');
INSERT INTO events VALUES(34,1798233263358,'gate_ended',NULL,NULL,'{"run":4,"result":"green","check":null,"detail":null}','d3949d03e141525791857de1bdbb720905f336b15634607a29d7036da0ffe8aa','48dc703f4eae70f90e419954990274e1d430a6e1f555760548ad07a885d62f79');
INSERT INTO events VALUES(35,1798233263368,'testing',3,'ann','{"branch":"bad","waiting_for":null}','48dc703f4eae70f90e419954990274e1d430a6e1f555760548ad07a885d62f79','a4e2c1c066d1e817cee52c8ff5e960938e168ebf4ffe966d822acf5ce4cce3cc');
INSERT INTO events VALUES(36,1798233263368,'gate_started',NULL,NULL,'{"run":5,"purpose":"retry","entries":[3],"commit":"c8c8ee1dfb74efd9aa9d0c9768892f07a76dd638"}','a4e2c1c066d1e817cee52c8ff5e960938e168ebf4ffe966d822acf5ce4cce3cc','544eee4005c2f781bfef445cecafff7db71d49a8d82f66d969e27114694124b7');
INSERT INTO events VALUES(37,1798233263507,'gate_ended',NULL,NULL,'{"run":5,"result":"red","check":"gate","detail":"exited with status 1"}','544eee4005c2f781bfef445cecafff7db71d49a8d82f66d969e27114694124b7','8f6ac8f66ac14106b9d5c516d3ba355a5216df17ccd3c0294bc496c7e5600ab7');
INSERT INTO events VALUES(38,1798233263525,'rejected',3,'ann','{"reason":"gate","with":[],"branch":"bad","detail":"the gate exited with status 1"}','8f6ac8f66ac14106b9d5c516d3ba355a5216df17ccd3c0294bc496c7e5600ab7','b965d5199083890b6b6a4ea983d1919bd3c4cde8f897eeef4d8f7f8209f8ce27');
INSERT INTO events VALUES(39,1798233263732,'gate_started',NULL,NULL,'{"run":6,"purpose":"promote","entries":[],"commit":"2825a0522ad3a7189caf186a8e33e3127751b741"}','b965d5199083890b6b6a4ea983d1919bd3c4cde8f897eeef4d8f7f8209f8ce27','c24432c4f6123ea76ce2d98f301d9b5e27a08a88bba83107435d710f81f8247f');
INSERT INTO events VALUES(40,1798233263824,'gate_ended',NULL,NULL,'{"run":6,"result":"green","check":null,"detail":null}','c24432c4f6123ea76ce2d98f301d9b5e27a08a88bba83107435d710f81f8247f','5bc784bdd618a1c80e983157b0564f2f157b2a9ef93d0d9ba553b9b1cfb23f2d');
INSERT INTO events VALUES(41,1798233263896,'promoted',NULL,'repo','{"branch":"main","remote":null,"from":"1e2040c998a87ae77fe51ab3592be59d34ead70b","commit":"2825a0522ad3a7189caf186a8e33e3127751b741"}','5bc784bdd618a1c80e983157b0564f2f157b2a9ef93d0d9ba553b9b1cfb23f2d','a0f7d84e3c9204c31363232de23df6f7ef2bf690dcb04dc520b5ff39060d0b4f');
INSERT INTO events VALUES(42,1798233263982,'enqueued',8,'repo','{"branch":"revert-2","head":"089321332be954f2da41ef85ba9540046532ff4e"}','a0f7d84e3c9204c31363232de23df6f7ef2bf690dcb04dc520b5ff39060d0b4f','11846a9641802161b8a74f3a0a57c4743384b4535b00959e9e912c88028716bd');
INSERT INTO events VALUES(43,1798233264033,'runner_started',NULL,'repo','{"epoch":2,"pid":21384,"takeover":false}','11846a9641802161b8a74f3a0a57c4743384b4535b00959e9e912c88028716bd','dfab940ebd2a6600d2ef64046a166e57f3425aee3d0230514f0c96440a84443a');
INSERT INTO events VALUES(44,1798233264125,'testing',8,'repo','{"branch":"revert-2","waiting_for":null}','dfab940ebd2a6600d2ef64046a166e57f3425aee3d0230514f0c96440a84443a','f85fa1faf34c57dfbc87242d51ccb7b5e8e06d7a81ecd24e8ece39f51ce111ac');
INSERT INTO events VALUES(45,1798233264126,'gate_started',NULL,NULL,'{"run":7,"purpose":"train","entries":[8],"commit":"089321332be954f2da41ef85ba9540046532ff4e"}','f85fa1faf34c57dfbc87242d51ccb7b5e8e06d7a81ecd24e8ece39f51ce111ac','7e3c127280103882e9037c75ac260a077739b9cf10f3995b4d706147e2ef03a2');
INSERT INTO events VALUES(46,1798233264272,'gate_ended',NULL,NULL,'{"run":7,"result":"green","check":null,"detail":null}','7e3c127280103882e9037c75ac260a077739b9cf10f3995b4d706147e2ef03a2','702e71a4c61d703223a8a8ca328b33529c47b63c1217b71fe08ff370b6fb09a7');
INSERT INTO events VALUES(47,1798233264297,'published',NULL,NULL,'{"branch":"staging","remote":null,"from":"2825a0522ad3a7189caf186a8e33e3127751b741","commit":"089321332be954f2da41ef85ba9540046532ff4e"}','702e71a4c61d703223a8a8ca328b33529c47b63c1217b71fe08ff370b6fb09a7','29f8e9cb1c11ec73280a442f18c4624f307e59bd82aed70846f76a4ae40dab8e');
INSERT INTO events VALUES(48,1798233264298,'landed',8,'repo','{"commit":"089321332be954f2da41ef85ba9540046532ff4e","branch":"revert-2","detail":null}','29f8e9cb1c11ec73280a442f18c4624f307e59bd82aed70846f76a4ae40dab8e','cfe699eb91890abf7ce449ea3715f47b5862705d01e491a0429b238cfda4904c');
INSERT INTO events VALUES(49,1798233264455,'enqueued',9,'bob','{"branch":"parent","head":"052ffe104a68613b85220cb76265d896d85632cf"}','cfe699eb91890abf7ce449ea3715f47b5862705d01e491a0429b238cfda4904c','2e4e4b94079512d247f4987eb4251fe6024f7e3009d0c14dc43323f673c58e49');
INSERT INTO events VALUES(50,1798233264456,'enqueued',10,'bob','{"branch":"child","head":"ebda5ef90e4b7ea052c445e38a8332ce2d3caf13"}','2e4e4b94079512d247f4987eb4251fe6024f7e3009d0c14dc43323f673c58e49','6fab61a7fafbd2b532c780eb91dbb575eeb82f8833b58ed77c10e74ba6618d46');
INSERT INTO events VALUES(51,1798233264484,'reviewed',9,'ann','{"head":"052ffe104a68613b85220cb76265d896d85632cf","fork":"1e2040c998a87ae77fe51ab3592be59d34ead70b","approved":true,"detail":"Reads well"}','6fab61a7fafbd2b532c780eb91dbb575eeb82f8833b58ed77c10e74ba6618d46','1d43316d71de67ed871c079dad5ab8fa3f2043f13d28f989118385f493715ac7');
INSERT INTO events VALUES(52,1798233264518,'claimed',NULL,'ann','{"scopes":["src","deps.lock","symbol:Session=rename"],"branch":"main","detail":"Rename the session"}','1d43316d71de67ed871c079dad5ab8fa3f2043f13d28f989118385f493715ac7','81a7d86fb1d8782b2ec3dd87bda44825589befb714305b7e6a493882b15f8596');
INSERT INTO events VALUES(53,1798233264578,'finding',NULL,'cy','{"finding":1,"severity":"high","scope":"symbol:Session","detail":"ann will rename symbol:Session (Rename the session), and cy will modify symbol:Session (Add a field): work that uses the old name will merge cleanly and break"}','81a7d86fb1d8782b2ec3dd87bda44825589befb714305b7e6a493882b15f8596','0feca4d2528bcbd4cc1dc996a0369f1407abba49294dc4bce58c2b936b67ed18');
INSERT INTO events VALUES(54,1798233264578,'claimed',NULL,'cy','{"scopes":["symbol:Session=modify"],"branch":"main","detail":"Add a field"}','0feca4d2528bcbd4cc1dc996a0369f1407abba49294dc4bce58c2b936b67ed18','1434040eadd914e76c2fbc1ef151f50addf692fccc9cdab6c0fb9eb58a0440e2');
INSERT INTO events VALUES(55,1798233264623,'claim_refused',NULL,'cy','{"scopes":["src"],"holders":["ann"]}','1434040eadd914e76c2fbc1ef151f50addf692fccc9cdab6c0fb9eb58a0440e2','34bff9530fd1beebf0d5a566dbbcd2126c82cdca2444dacfd83f019a0e4f54ce');
INSERT INTO events VALUES(56,1798233264663,'paused',NULL,'repo','{"reason":"manual","detail":"repo paused it: Upgrading"}','34bff9530fd1beebf0d5a566dbbcd2126c82cdca2444dacfd83f019a0e4f54ce','3f6d9f242a5c1dafbb4354a0905c54ddd82fd6c74089c9a4ca25f26cbd5c8e05');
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
INSERT INTO moves VALUES(1,'landing','staging',NULL,'1e2040c998a87ae77fe51ab3592be59d34ead70b','2825a0522ad3a7189caf186a8e33e3127751b741','[{"entry":1,"on":"1e2040c998a87ae77fe51ab3592be59d34ead70b","commit":"f7d796ace2a4fe0372aa9858683d2c76cfecba44","brings":["f7d796ace2a4fe0372aa9858683d2c76cfecba44"],"rewritten":[],"resolved":[],"note":null},{"entry":2,"on":"f7d796ace2a4fe0372aa9858683d2c76cfecba44","commit":"2825a0522ad3a7189caf186a8e33e3127751b741","brings":["750c8d7b89903d0f3b69979cf9480dfc34da85bc"],"rewritten":[["750c8d7b89903d0f3b69979cf9480dfc34da85bc","2825a0522ad3a7189caf186a8e33e3127751b741"]],"resolved":[],"note":null}]','["gate"]',1798233262953,'done');
INSERT INTO moves VALUES(2,'promotion','main',NULL,'1e2040c998a87ae77fe51ab3592be59d34ead70b','2825a0522ad3a7189caf186a8e33e3127751b741','[]','["gate"]',1798233263850,'done');
INSERT INTO moves VALUES(3,'landing','staging',NULL,'2825a0522ad3a7189caf186a8e33e3127751b741','089321332be954f2da41ef85ba9540046532ff4e','[{"entry":8,"on":"2825a0522ad3a7189caf186a8e33e3127751b741","commit":"089321332be954f2da41ef85ba9540046532ff4e","brings":["089321332be954f2da41ef85ba9540046532ff4e"],"rewritten":[],"resolved":[],"note":null}]','["gate"]',1798233264285,'done');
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
, target INTEGER NOT NULL DEFAULT 1, tests TEXT);
INSERT INTO runs VALUES(1,'train','[1,2,3,7]','1e2040c998a87ae77fe51ab3592be59d34ead70b','c8c8ee1dfb74efd9aa9d0c9768892f07a76dd638','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/1.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798233262762,1798233262821,1,NULL);
INSERT INTO runs VALUES(2,'search','[1,2]','1e2040c998a87ae77fe51ab3592be59d34ead70b','2825a0522ad3a7189caf186a8e33e3127751b741','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/2.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798233262833,1798233262934,1,NULL);
INSERT INTO runs VALUES(3,'search','[3]','2825a0522ad3a7189caf186a8e33e3127751b741','c8c8ee1dfb74efd9aa9d0c9768892f07a76dd638','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/3.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798233262986,1798233263104,1,NULL);
INSERT INTO runs VALUES(4,'control','[]','2825a0522ad3a7189caf186a8e33e3127751b741','2825a0522ad3a7189caf186a8e33e3127751b741','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/4.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798233263215,1798233263358,1,NULL);
INSERT INTO runs VALUES(5,'retry','[3]','2825a0522ad3a7189caf186a8e33e3127751b741','c8c8ee1dfb74efd9aa9d0c9768892f07a76dd638','ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','red','gate','exited with status 1','["checkout"]',NULL,NULL,'logs/5.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',1,1798233263368,1798233263507,1,NULL);
INSERT INTO runs VALUES(6,'promote','[]','1e2040c998a87ae77fe51ab3592be59d34ead70b','2825a0522ad3a7189caf186a8e33e3127751b741','aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/6.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',NULL,1798233263731,1798233263824,1,NULL);
INSERT INTO runs VALUES(7,'train','[8]','2825a0522ad3a7189caf186a8e33e3127751b741','089321332be954f2da41ef85ba9540046532ff4e','8f4c4a67bf14102addba6b76f43ba31d806aabf2','green',NULL,NULL,'["checkout","gate"]',NULL,NULL,'logs/7.log','{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}',2,1798233264125,1798233264272,1,NULL);
CREATE TABLE greens (
    tree       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    check_name TEXT NOT NULL,
    at         INTEGER NOT NULL,
    PRIMARY KEY (tree, digest, check_name)
) WITHOUT ROWID;
INSERT INTO greens VALUES('8f4c4a67bf14102addba6b76f43ba31d806aabf2','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798233264272);
INSERT INTO greens VALUES('8f4c4a67bf14102addba6b76f43ba31d806aabf2','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','gate',1798233264272);
INSERT INTO greens VALUES('ac63f81d4a70a2bfcc89e47ab391eb0734ba72c4','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798233263507);
INSERT INTO greens VALUES('aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','checkout',1798233263825);
INSERT INTO greens VALUES('aeede96ef0bdaae3e72e0e0c7820bd5f82b6ff46','3d60947e3ae594243c3a43675fe6d2474b4e6499f646179f6b48e4972d2e9a51','gate',1798233263825);
CREATE TABLE reviews (
    head     TEXT NOT NULL,
    fork     TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    approved INTEGER NOT NULL,
    note     TEXT,
    at       INTEGER NOT NULL,
    PRIMARY KEY (head, fork, reviewer)
) WITHOUT ROWID;
INSERT INTO reviews VALUES('052ffe104a68613b85220cb76265d896d85632cf','1e2040c998a87ae77fe51ab3592be59d34ead70b','ann',1,'Reads well',1798233264484);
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
INSERT INTO claims VALUES(1,'src','src','src','[]','ann','','main','Rename the session',1798233264518,284018400000,2082251664518,2082251364518);
INSERT INTO claims VALUES(2,'deps.lock','deps.lock','deps.lock','["locks"]','ann','','main','Rename the session',1798233264518,284018400000,2082251664518,2082251364518);
INSERT INTO claims VALUES(3,'symbol:Session=rename',NULL,'/symbol/session','[]','ann','','main','Rename the session',1798233264518,284018400000,2082251664518,2082251364518);
INSERT INTO claims VALUES(4,'symbol:Session=modify',NULL,'/symbol/session','[]','cy','','main','Add a field',1798233264570,284018400000,2082251664570,2082251364570);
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
, entry INTEGER, subject TEXT, shown INTEGER NOT NULL DEFAULT 0);
INSERT INTO notices VALUES(1,'ann','landed','first (#1) landed as f7d796ace2','land sync, before more work on this branch',1798233263593,1,NULL,0);
INSERT INTO notices VALUES(2,'ann','landed','second (#2) landed as 2825a0522a','land sync, before more work on this branch',1798233263593,2,NULL,0);
INSERT INTO notices VALUES(3,'ann','rejected','clash (#4) was rejected: it conflicts with first (#1), which has landed (first)','land sync, settle the conflict, then land enqueue',1798233263595,4,NULL,0);
INSERT INTO notices VALUES(4,'ann','landed','superseded (#7) landed: its changes were already on staging, so it added no commit','land sync, before more work on this branch',1798233263595,7,NULL,0);
INSERT INTO notices VALUES(5,'ann','rejected','bad (#3) was rejected: the gate exited with status 1 (log: logs/5.log)','land sync, fix it, commit, then land enqueue (if it passes for you: land show 3 --why)',1798233263597,3,NULL,0);
INSERT INTO notices VALUES(6,'repo','landed','revert-2 (#8) landed as 089321332b','land sync, before more work on this branch',1798233264338,8,NULL,0);
INSERT INTO notices VALUES(7,'bob','approved','ann approved parent (#9): Reads well','land wait 9',1798233264484,NULL,NULL,0);
INSERT INTO notices VALUES(8,'ann','finding','finding 1 (high): ann will rename symbol:Session (Rename the session), and cy will modify symbol:Session (Add a field): work that uses the old name will merge cleanly and break','land the rename first and use the new name, or keep the old one as an alias; then land resolve 1 --reason ''WHAT WAS DECIDED''',1798233264578,NULL,'{"finding":1}',0);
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
INSERT INTO lease VALUES(1,2,'{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}','repo',1798233264032,1);
CREATE TABLE queue (
    target   INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    handled  INTEGER NOT NULL,
    swept_at INTEGER NOT NULL
);
INSERT INTO queue VALUES(1,13,9,1798233263530);
CREATE TABLE pause (
    target  INTEGER PRIMARY KEY,
    reason  TEXT NOT NULL,
    message TEXT NOT NULL,
    hint    TEXT NOT NULL,
    log     TEXT,
    since   INTEGER NOT NULL,
    context TEXT NOT NULL
);
INSERT INTO pause VALUES(1,'manual','repo paused it: Upgrading','land resume',NULL,1798233264663,'');
CREATE TABLE taken_in (
    target   INTEGER NOT NULL,
    upstream TEXT NOT NULL,
    tip      TEXT NOT NULL,
    PRIMARY KEY (target, upstream)
) WITHOUT ROWID;
INSERT INTO taken_in VALUES(1,'main','2825a0522ad3a7189caf186a8e33e3127751b741');
CREATE TABLE new_tests (
    check_name TEXT NOT NULL,
    test       TEXT NOT NULL,
    entry      INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (check_name, test, entry)
) WITHOUT ROWID;
CREATE TABLE report_faults (
    digest     TEXT NOT NULL,
    check_name TEXT NOT NULL,
    kind       TEXT NOT NULL,
    PRIMARY KEY (digest, check_name, kind)
) WITHOUT ROWID;
CREATE TABLE former_parents (
    entry  INTEGER NOT NULL REFERENCES entries,
    parent INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (entry, parent)
) WITHOUT ROWID;
CREATE TABLE repaired_commits (
    entry     INTEGER NOT NULL REFERENCES entries,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (entry, commit_id)
) WITHOUT ROWID;
CREATE TABLE fix_runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    entry      INTEGER NOT NULL REFERENCES entries,
    result     TEXT NOT NULL DEFAULT 'running',
    is_attempt INTEGER NOT NULL DEFAULT 0,
    detail     TEXT,
    started_at INTEGER NOT NULL,
    ended_at   INTEGER
);
CREATE TABLE fix_outages (
    command  TEXT PRIMARY KEY,
    failures INTEGER NOT NULL,
    last_at  INTEGER NOT NULL,
    detail   TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE retries (
    target INTEGER PRIMARY KEY,
    at INTEGER NOT NULL
) STRICT;
CREATE TABLE notifications (
    target INTEGER NOT NULL,
    key TEXT NOT NULL,
    tried_at INTEGER NOT NULL,
    failure TEXT,
    PRIMARY KEY (target, key)
) STRICT, WITHOUT ROWID;
CREATE TABLE notified_events (
    target INTEGER PRIMARY KEY,
    kinds TEXT NOT NULL,
    last_event INTEGER NOT NULL
) STRICT;
CREATE TABLE pull_requests (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    target      INTEGER NOT NULL,
    branch      TEXT NOT NULL,
    -- The push that began it, and a list of those that added to it, as JSON.
    first       TEXT NOT NULL,
    updates     TEXT NOT NULL DEFAULT '[]',
    opening     TEXT NOT NULL DEFAULT '"due"',
    url         TEXT,
    proposed_at INTEGER NOT NULL,
    -- What the last look at the remote found.
    looked_at   INTEGER NOT NULL,
    head        TEXT NOT NULL,
    forge_ref   TEXT,
    main        TEXT,
    doubt       TEXT,
    -- `open`, `merged` or `closed`. Only a merged one has the last three.
    state       TEXT NOT NULL DEFAULT 'open',
    staging     TEXT,
    merged_as   TEXT,
    outcome     TEXT
);
CREATE TABLE drafts (
    target   INTEGER PRIMARY KEY,
    proposal TEXT NOT NULL
);
CREATE TABLE searched_mains (
    target INTEGER PRIMARY KEY,
    tips   TEXT NOT NULL
);
INSERT INTO searched_mains VALUES(1,'["2825a0522ad3a7189caf186a8e33e3127751b741"]');
CREATE TABLE targets (
    id   INTEGER PRIMARY KEY,
    main TEXT NOT NULL
);
INSERT INTO targets VALUES(1,'main');
CREATE TABLE removed_commits (
    commit_id TEXT NOT NULL,
    origin    TEXT,
    target    INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (commit_id, target)
) WITHOUT ROWID;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('pull_requests',0);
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
CREATE INDEX runs_with_tests ON runs (ended_at) WHERE tests IS NOT NULL;
CREATE INDEX entries_by_successor ON entries (coalesce(fixes, follows)) WHERE coalesce(fixes, follows) IS NOT NULL;
CREATE INDEX entries_by_rejection ON entries (settled_at) WHERE state = 'rejected' AND NOT dismissed;
CREATE INDEX repaired_commits_by_commit ON repaired_commits (commit_id);
CREATE INDEX fix_runs_by_entry ON fix_runs (entry);
CREATE INDEX fix_runs_unfinished ON fix_runs (entry) WHERE ended_at IS NULL;
CREATE INDEX pull_requests_by_state ON pull_requests (target, state);
CREATE INDEX entries_to_ship ON entries (target, landed_commit) WHERE state = 'landed' AND shipping IS NULL;
CREATE INDEX events_after_landing ON events (id) WHERE kind IN ('taken_out', 'edited', 'flaky_test');
CREATE INDEX removed_commits_by_origin ON removed_commits (origin);
COMMIT;
PRAGMA user_version = 8;
