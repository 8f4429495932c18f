"""PyYAML's safe loader, with a limit on nesting."""

from __future__ import annotations

import yaml

MAX_BRACKETS = 100


class BoundedLoader(yaml.SafeLoader):
    """Refuses deep brackets, since the scanner looks at every open one for each token."""

    def fetch_flow_collection_start(self, TokenClass: type) -> None:
        if self.flow_level >= MAX_BRACKETS:
            problem = f"more than {MAX_BRACKETS} brackets are open"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        super().fetch_flow_collection_start(TokenClass)
