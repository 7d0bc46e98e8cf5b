-- What a team's server adds to history-1.sql. Run 1 is shared, and run 2 has no owner.
CREATE TABLE fairvis_sharing_schema (version INTEGER NOT NULL);
INSERT INTO "fairvis_sharing_schema" VALUES(1);
CREATE TABLE fairvis_owners (run INTEGER NOT NULL, person TEXT NOT NULL, PRIMARY KEY (run));
INSERT INTO "fairvis_owners" VALUES(1,'officer@example.org');
CREATE TABLE fairvis_readers (run INTEGER NOT NULL, person TEXT NOT NULL, PRIMARY KEY (run, person));
INSERT INTO "fairvis_readers" VALUES(1,'analyst@example.org');
