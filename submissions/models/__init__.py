from submissions.models.accounts import Invitation, Team, User
from submissions.models.runs import Prediction, Run, Score, Worker
from submissions.models.submissions import Image, Method, ResourceClass, Submission, Upload

__all__ = [
    "Image",
    "Invitation",
    "Method",
    "Prediction",
    "ResourceClass",
    "Run",
    "Score",
    "Submission",
    "Team",
    "Upload",
    "User",
    "Worker",
]
