"""The GraphQL queries. A page of 100 issues has five connections an issue, so it costs 5 points."""

_COMMENTS = """
fragment comments on IssueCommentConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    fullDatabaseId body createdAt lastEditedAt author { __typename login } editor { __typename login }
    reactionGroups { content viewerHasReacted }
  }
}
"""

_ISSUE = """
fragment reference on Issue { number repository { databaseId } }
fragment issue on Issue {
  number fullDatabaseId title body state stateReason locked createdAt updatedAt lastEditedAt closedAt
  author { __typename login }
  issueType { name }
  milestone { title }
  assignees(first: 10) { nodes { login } }
  reactions(content: THUMBS_UP) { totalCount }
  labels(first: 100) { nodes { name } }
  comments(first: 100) { ...comments }
  closedByPullRequestsReferences(first: 10, includeClosedPrs: true) {
    nodes { number title state repository { databaseId } }
  }
  duplicateOf { ...reference }
  timelineItems(
    last: 100
    itemTypes: [LABELED_EVENT, UNLABELED_EVENT, MARKED_AS_DUPLICATE_EVENT, UNMARKED_AS_DUPLICATE_EVENT,
      TRANSFERRED_EVENT, CLOSED_EVENT, REOPENED_EVENT, COMMENT_DELETED_EVENT, ISSUE_TYPE_REMOVED_EVENT,
      RENAMED_TITLE_EVENT]
  ) {
    nodes {
      __typename
      ... on LabeledEvent { createdAt label { name } actor { __typename login } }
      ... on UnlabeledEvent { createdAt label { name } actor { __typename login } }
      ... on ClosedEvent { actor { __typename login } }
      ... on ReopenedEvent { createdAt actor { __typename login } }
      ... on RenamedTitleEvent { createdAt }
      ... on CommentDeletedEvent { actor { __typename login } deletedCommentAuthor { __typename login } }
      ... on TransferredEvent { createdAt }
      ... on MarkedAsDuplicateEvent { duplicate { ...reference } canonical { ...reference } }
      ... on UnmarkedAsDuplicateEvent { duplicate { ...reference } canonical { ...reference } }
    }
  }
}
"""


def _of_repository(operation: str, variables: str, fields: str) -> str:
    return f"""query {operation}($owner: String!, $name: String!, {variables}) {{
      repository(owner: $owner, name: $name) {{ databaseId nameWithOwner isArchived hasIssuesEnabled {fields} }}
    }}"""


VIEWER = "query Viewer { viewer { login } }"

ISSUE = _of_repository("Issue", "$number: Int!", "issue(number: $number) { ...issue }") + _ISSUE + _COMMENTS

MORE_COMMENTS = (
    _of_repository(
        "MoreComments",
        "$number: Int!, $after: String",
        "issue(number: $number) { comments(first: 100, after: $after) { ...comments } }",
    )
    + _COMMENTS
)

BATCH = 25  # issues that SOME_ISSUES reads, which is about as many as cost one point

SOME_ISSUES = (
    _of_repository(
        "SomeIssues",
        ", ".join(f"$n{index}: Int!" for index in range(BATCH)),
        " ".join(f"n{index}: issue(number: $n{index}) {{ ...issue }}" for index in range(BATCH)),
    )
    + _ISSUE
    + _COMMENTS
)


def _changed(operation: str, nodes: str) -> str:
    """In order of update, an issue that changes during a sync moves to the end, where the sync will meet it.

    An error in an issue can make its whole node null, so the numbers are asked for apart.
    """
    return _of_repository(
        operation,
        "$size: Int!, $after: String, $since: DateTime",
        f"""all: issues {{ totalCount }}
        issues(first: $size, after: $after, filterBy: {{since: $since}}, orderBy: {{field: UPDATED_AT, direction: ASC}})
        {{ totalCount pageInfo {{ hasNextPage endCursor }} numbers: nodes {{ number }} {nodes} }}""",
    )


CHANGED_ISSUES = _changed("ChangedIssues", "nodes { ...issue }") + _ISSUE + _COMMENTS
CHANGED_NUMBERS = _changed("ChangedNumbers", "")

NUMBERS = _of_repository(
    "Numbers",
    "$after: String",
    """issues(first: 100, after: $after, orderBy: {field: CREATED_AT, direction: ASC}) {
      pageInfo { hasNextPage endCursor } nodes { number }
    }""",
)
