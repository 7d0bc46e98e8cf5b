BEGIN TRANSACTION;
CREATE TABLE fairvis_runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	time TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	passed BOOLEAN, 
	data_hash TEXT NOT NULL, 
	provenance TEXT NOT NULL, 
	policy_text TEXT, 
	document TEXT NOT NULL
);
INSERT INTO "fairvis_runs" VALUES(1,'2026-12-25T16:15:18.000000+00:00','gate','credit@1',0,'sha256:95d3a9ad72ecb8447353e3ae0e139adc921aeddd66fa7d2bd03285c87c63e0cf','{"data": "loans.csv", "data_hash": "sha256:95d3a9ad72ecb8447353e3ae0e139adc921aeddd66fa7d2bd03285c87c63e0cf", "policy": "credit.v2", "policy_hash": "sha256:bb10fa8890c4b3541066ec04474486c99e62c4aef125d27c5928838352958389", "fairvis": "0.1.0"}','format = 1
id = "credit.v2"
approver = "Head of Compliance"
jurisdiction = "European Union"
lawful_basis = "Synthetic data"
min_cell = 200
correction = "bonferroni"
reference = { band = "younger" }
depth = 1

[roles]
protected = ["band"]
prediction = "decision"
positive = ["yes"]
count = "people"

[sources]
band = "application form"

[estimated]
band = "From the year of birth, to within a year"

[keys]
"Head of Compliance" = "ed25519:rCKMncgmKs6K67HBUVX/gFkWvlRTPaUWFqq0q+YPvkk="

[monitor]
looks = 12

[[rules]]
metric = "selection_rate"
min_ratio = 0.8
max_harm_ratio = 2
inconclusive = "warn"
reason = "The system allocates credit."
obligation = "EU AI Act Art. 10(2)(f)"
failure_mode = "older applicants are declined more often"
','{"format":1,"rows":{"read":2000,"analysed":2000,"excluded":{}},"unknown":{"band":0},"notes":["People who had decision \u201cyes\u201d are taken to be better off than those who had decision \u201cno\u201d.","Groups are compared with the one you named, younger.","Policy credit.v2: sha256:bb10fa8890c4b3541066ec04474486c99e62c4aef125d27c5928838352958389","Data loans.csv: sha256:95d3a9ad72ecb8447353e3ae0e139adc921aeddd66fa7d2bd03285c87c63e0cf"],"findings":[{"check":"group","slice":{},"metric":"selection_rate","k":900,"n":2000,"value":0.45,"low":0.42831332749237255,"high":0.4718783772357527,"reference":null,"ratio":null,"gap":null,"confirmed":null,"verdict":null,"summary":"45% of everyone (900 of 2,000) had decision \u201cyes\u201d.","details":{"people":2000,"is_reference":false,"reference_value":null,"comparisons":null,"undefined":null,"rule":null,"harm_ratio":null,"settle":null,"four_fifths":null}},{"check":"group","slice":{"band":"older"},"metric":"selection_rate","k":300,"n":1000,"value":0.3,"low":0.27240684247700486,"high":0.32912386091721724,"reference":{"band":"younger"},"ratio":{"value":0.5,"low":0.4488520433791261,"high":0.5562646314810393},"gap":{"value":-0.3,"low":-0.3407050495839982,"high":-0.2576903038126577},"confirmed":true,"verdict":"fail","summary":"30% of the older group (300 of 1,000) had decision \u201cyes\u201d, against 60% for the younger group: outside the limit.","details":{"people":1000,"is_reference":false,"reference_value":0.6,"comparisons":1,"undefined":null,"rule":{"min_ratio":0.8,"max_gap":null,"max_harm_ratio":2},"harm_ratio":null,"settle":null,"four_fifths":{"highest":{"band":"younger"},"ratio":0.5,"below":true}}},{"check":"group","slice":{"band":"younger"},"metric":"selection_rate","k":600,"n":1000,"value":0.6,"low":0.5693094295142662,"high":0.6299252187886226,"reference":null,"ratio":null,"gap":null,"confirmed":null,"verdict":null,"summary":"60% of the younger group (600 of 1,000) had decision \u201cyes\u201d.","details":{"people":1000,"is_reference":true,"reference_value":null,"comparisons":null,"undefined":null,"rule":null,"harm_ratio":null,"settle":null,"four_fifths":{"highest":{"band":"younger"},"ratio":1.0,"below":false}}}],"criteria":[],"search":null,"provenance":{"data":"loans.csv","data_hash":"sha256:95d3a9ad72ecb8447353e3ae0e139adc921aeddd66fa7d2bd03285c87c63e0cf","policy":"credit.v2","policy_hash":"sha256:bb10fa8890c4b3541066ec04474486c99e62c4aef125d27c5928838352958389","fairvis":"0.1.0"},"passed":false,"gate":{"model_version":"credit@1","time":"2026-12-25T16:15:18+00:00","summary":"The policy is not met: 1 group is outside its limits.","policy_text":"format = 1\nid = \"credit.v2\"\napprover = \"Head of Compliance\"\njurisdiction = \"European Union\"\nlawful_basis = \"Synthetic data\"\nmin_cell = 200\ncorrection = \"bonferroni\"\nreference = { band = \"younger\" }\ndepth = 1\n\n[roles]\nprotected = [\"band\"]\nprediction = \"decision\"\npositive = [\"yes\"]\ncount = \"people\"\n\n[sources]\nband = \"application form\"\n\n[estimated]\nband = \"From the year of birth, to within a year\"\n\n[keys]\n\"Head of Compliance\" = \"ed25519:rCKMncgmKs6K67HBUVX/gFkWvlRTPaUWFqq0q+YPvkk=\"\n\n[monitor]\nlooks = 12\n\n[[rules]]\nmetric = \"selection_rate\"\nmin_ratio = 0.8\nmax_harm_ratio = 2\ninconclusive = \"warn\"\nreason = \"The system allocates credit.\"\nobligation = \"EU AI Act Art. 10(2)(f)\"\nfailure_mode = \"older applicants are declined more often\"\n","policy_changed":null,"rulings":[{"rule":1,"check":"group","metric":"selection_rate","slice":{"band":"older"},"verdict":"fail","measure":{"quantity":"ratio","estimate":{"value":0.5,"low":0.4488520433791261,"high":0.5562646314810393},"threshold":0.8,"unit":{"noun":"Rate","scale":100}},"blocks":true,"justification":null,"summary":"Selection rate, older (300 of 1,000) against younger: ratio 0.50 (0.45 to 0.56), where the limit is at least 0.8. Outside the limit."}]}}');
INSERT INTO "fairvis_runs" VALUES(2,'2026-12-25T16:15:18.754818+00:00','monitor','7 days to 2026-01-18',0,'sha256:d05e905eec6fc278c78e4fcc2b40eb9c0b080e868d1783b3e1cec8ce660982c7','{"data": "dated-loans.csv", "data_hash": "sha256:d05e905eec6fc278c78e4fcc2b40eb9c0b080e868d1783b3e1cec8ce660982c7", "policy": "credit.v2", "policy_hash": "sha256:bb10fa8890c4b3541066ec04474486c99e62c4aef125d27c5928838352958389", "fairvis": "0.1.0"}','format = 1
id = "credit.v2"
approver = "Head of Compliance"
jurisdiction = "European Union"
lawful_basis = "Synthetic data"
min_cell = 200
correction = "bonferroni"
reference = { band = "younger" }
depth = 1

[roles]
protected = ["band"]
prediction = "decision"
positive = ["yes"]
count = "people"

[sources]
band = "application form"

[estimated]
band = "From the year of birth, to within a year"

[keys]
"Head of Compliance" = "ed25519:rCKMncgmKs6K67HBUVX/gFkWvlRTPaUWFqq0q+YPvkk="

[monitor]
looks = 12

[[rules]]
metric = "selection_rate"
min_ratio = 0.8
max_harm_ratio = 2
inconclusive = "warn"
reason = "The system allocates credit."
obligation = "EU AI Act Art. 10(2)(f)"
failure_mode = "older applicants are declined more often"
','{"format":1,"rows":{"read":4000,"analysed":4000,"excluded":{}},"unknown":{"band":0},"notes":["Each window holds 7 days by \u201cday\u201d, its first and last included. The latest ends on the last date, 2026-01-18, and each other one 7 days before the next. A date counts as it is written, in its own time zone.","One 5% risk of a false alarm is spent over 12 looks, and shared among all rules and groups, half for failing and half for drift. So a window needs more evidence to fail than a single audit does.","The last decision is 341 days old. Check that this data is up to date.","People who had decision \u201cyes\u201d are taken to be better off than those who had decision \u201cno\u201d."],"findings":[{"check":"group","slice":{},"metric":"selection_rate","k":900,"n":2000,"value":0.45,"low":0.42831332749237255,"high":0.4718783772357527,"reference":null,"ratio":null,"gap":null,"confirmed":null,"verdict":null,"summary":"45% of everyone (900 of 2,000) had decision \u201cyes\u201d.","details":{"people":2000,"is_reference":false,"reference_value":null,"comparisons":null,"undefined":null,"rule":null,"harm_ratio":null,"settle":null,"four_fifths":null}},{"check":"group","slice":{"band":"older"},"metric":"selection_rate","k":300,"n":1000,"value":0.3,"low":0.27240684247700486,"high":0.32912386091721724,"reference":{"band":"younger"},"ratio":{"value":0.5,"low":0.4488520433791261,"high":0.597091168266599},"gap":{"value":-0.3,"low":-0.3407050495839982,"high":-0.2285361324601745},"confirmed":true,"verdict":"fail","summary":"30% of the older group (300 of 1,000) had decision \u201cyes\u201d, against 60% for the younger group: outside the limit.","details":{"people":1000,"is_reference":false,"reference_value":0.6,"comparisons":48,"undefined":null,"rule":{"min_ratio":0.8,"max_gap":null,"max_harm_ratio":2},"harm_ratio":null,"settle":null,"four_fifths":{"highest":{"band":"younger"},"ratio":0.5,"below":true}}},{"check":"group","slice":{"band":"younger"},"metric":"selection_rate","k":600,"n":1000,"value":0.6,"low":0.5693094295142662,"high":0.6299252187886226,"reference":null,"ratio":null,"gap":null,"confirmed":null,"verdict":null,"summary":"60% of the younger group (600 of 1,000) had decision \u201cyes\u201d.","details":{"people":1000,"is_reference":true,"reference_value":null,"comparisons":null,"undefined":null,"rule":null,"harm_ratio":null,"settle":null,"four_fifths":{"highest":{"band":"younger"},"ratio":1.0,"below":false}}},{"check":"drift","slice":{"band":"older"},"metric":"selection_rate","k":300,"n":1000,"value":0.3,"low":0.27240684247700486,"high":0.32912386091721724,"reference":{"band":"younger"},"ratio":{"value":0.5,"low":0.4488520433791261,"high":0.597091168266599},"gap":{"value":-0.3,"low":-0.3407050495839982,"high":-0.2285361324601745},"confirmed":true,"verdict":null,"summary":"Selection rate: the ratio of \u201colder\u201d to \u201cyounger\u201d fell from 1.00 to 0.50.","details":{"quantity":"ratio","before":{"value":1.0,"low":0.8870956531302288,"high":1.1272741518587923},"after":{"value":0.5,"low":0.4172067266354665,"high":0.597091168266599},"change":{"value":-0.5,"low":-0.6518335794407459,"high":-0.35109034115456894},"worsened":true,"improved":false}}],"criteria":[],"search":null,"provenance":{"data":"dated-loans.csv","data_hash":"sha256:d05e905eec6fc278c78e4fcc2b40eb9c0b080e868d1783b3e1cec8ce660982c7","policy":"credit.v2","policy_hash":"sha256:bb10fa8890c4b3541066ec04474486c99e62c4aef125d27c5928838352958389","fairvis":"0.1.0"},"passed":false,"warnings":[],"monitor":{"status":"fail","summary":"Alert: in the latest window (2026-01-12 to 2026-01-18, 2,000 people), \u201colder\u201d is outside the limit, and also further behind than in the baseline (2026-01-05 to 2026-01-11).","time":"day","window_days":7,"step_days":7,"looks":12,"baseline":{"days":{"start":"2026-01-05","end":"2026-01-11"},"run":null},"drift_tested":true,"shifts":[]},"windows":[{"start":"2026-01-05","end":"2026-01-11","people":2000,"status":"pass","alert":false,"verdicts":{"fail":0,"inconclusive":0,"pass":1,"insufficient_data":0},"drifted":0},{"start":"2026-01-12","end":"2026-01-18","people":2000,"status":"fail","alert":true,"verdicts":{"fail":1,"inconclusive":0,"pass":0,"insufficient_data":0},"drifted":1}]}');
CREATE TABLE fairvis_schema (
	version INTEGER NOT NULL
);
INSERT INTO "fairvis_schema" VALUES(1);
CREATE INDEX ix_fairvis_runs_data_hash ON fairvis_runs (data_hash);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('fairvis_runs',2);
COMMIT;
