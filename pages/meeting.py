from fairvis.views import meeting, shell

shell.enter(meeting.show)
