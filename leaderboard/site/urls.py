from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from leaderboard import api, evidence, pages, trace_pages

BOARD = "boards/<slug:track>/<slug:split>/<slug:setting>/"

api_v1: list[URLPattern | URLResolver] = [
    path("boards/", api.BoardsView.as_view()),
    path(BOARD, api.BoardView.as_view(), name="api-board"),
    path("runs/<int:id>/bundle/", evidence.BundleView.as_view(), name="api-bundle"),
    path("submissions/<int:id>/image/", evidence.ImageView.as_view(), name="api-image"),
    path(f"{BOARD}v<int:version>/", api.VersionView.as_view()),
    path(f"{BOARD}upstream/", api.UpstreamView.as_view(), {"upstream": True}),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(), name="api-docs"),
    path("", include("submissions.api.urls")),
]

urlpatterns = [
    path("", pages.home, name="home"),
    path(BOARD, pages.board, name="board"),
    path(f"{BOARD}<int:pk>/", pages.entry, name="entry"),
    path(f"{BOARD}v<int:version>/", pages.board, name="board-version"),
    path(f"{BOARD}upstream/", pages.board, {"upstream": True}, name="board-upstream"),
    path("benchmark-health/", pages.health, name="health"),
    path("", include("audits.urls")),
    path("", include("judges.urls")),
    path("splits/<slug:slug>/", trace_pages.split, name="split"),
    path("splits/<slug:slug>/traces/<path:name>/", trace_pages.trace, name="trace"),
    path("api/v1/", include(api_v1)),
    path("", include("submissions.pages.urls")),
]
handler404 = "leaderboard.site.errors.not_found"
