package graphkit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.NotFoundException;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.ResourceIterable;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.TerminationGuard;

/**
 * The nodes outside a write that hold its properties: those that left the selection, and those of other jobs.
 *
 * <p>A node with a label of the selection may be another tenant's, so it has left only if it holds the number of a
 * selected node's group. Any other node has left, unless it is in one group with a node that stays. Bolt follows the
 * same rules, in bolt/stale.py. The plugin also spares the nodes that it knows to be {@link OtherJobs}'.
 */
final class Holders {
    private record Group(Numbering numbering, long number) {}

    private final TerminationGuard guard;
    private final Claims claims;
    private final Outside outside;
    private final List<String> properties;
    private final List<Numbering> numberings;
    private final Set<Node> stale = new HashSet<>();
    private final Set<Group> stayingGroups = new HashSet<>();
    private long stayingCount;

    private Holders(Transaction transaction, TerminationGuard guard, Outcome outcome, Set<String> written) {
        this.guard = guard;
        claims = Transactions.claimsOf(transaction);
        outside = new Outside(transaction, guard, outcome.nodes());
        properties = outside.knownKeys(written);
        numberings = outcome.numberings().stream().filter(each -> properties.contains(each.property())).toList();
    }

    /**
     * Finds the holders, and gives the outcome's new groups numbers that those who stay do not hold. Refuses if earlier
     * labels were to be kept, and the outcome would replace them.
     *
     * @param others the jobs whose nodes are spared, or null if no node is to be cleared
     */
    static Holders fit(
            Transaction transaction, TerminationGuard guard, Outcome outcome, Set<String> written, OtherJobs others) {
        Holders holders = new Holders(transaction, guard, outcome, written);
        holders.checkSeeds();
        if (holders.isAnyPropertyKnown() && !holders.outside.isEmpty()) {
            if (others != null) {
                holders.findStale(others);
            } else {
                holders.outside.forEach(holders::stayIfHolder);
            }
        }
        holders.numberings.forEach(numbering -> numbering.avoid(holders.numbersStaying(numbering), outcome));
        return holders;
    }

    boolean isAnyPropertyKnown() {
        return !properties.isEmpty();
    }

    long staleCount() {
        return stale.size();
    }

    long stayingCount() {
        return stayingCount;
    }

    void clearStale() {
        for (Node node : stale) {
            guard.check();
            try {
                properties.forEach(property -> claims.remove(node, property));
            } catch (NotFoundException deletedMeanwhile) {
                // It holds nothing now.
            }
        }
    }

    private void checkSeeds() {
        for (Numbering numbering : numberings) {
            if (numbering.refusal() != null) {
                outside.selected().forEach(numbering::checkReplacing);
            }
            if (numbering.isSeedAbsent()) {
                outside.forEach(node -> {
                    if (numbering.numberOf(node) >= 0) {
                        throw new Refusal(numbering.refusal());
                    }
                });
            }
        }
    }

    private void findStale(OtherJobs others) {
        Map<Node, List<Group>> unlike = new HashMap<>();
        Map<Group, List<Node>> sharing = new HashMap<>();
        Selection selection = new Selection();
        outside.forEach(node -> {
            if (!isHolder(node)) {
                return;
            }
            List<Group> groups = groupsOf(node);
            if (!selection.hasLabelOf(node)) {
                if (others.include(node) || others.mayBeUnknown()) {
                    stay(groups);
                } else {
                    unlike.put(node, groups);
                }
                return;
            }
            List<Group> shared = groups.stream().filter(group -> !selection.members(group).isEmpty()).toList();
            shared.forEach(group -> sharing.computeIfAbsent(group, absent -> new ArrayList<>()).add(node));
            if (shared.isEmpty()) {
                stay(groups);
            }
        });
        departed(sharing, selection).stream().filter(node -> !others.include(node)).forEach(stale::add);
        sharing.values().stream()
                .flatMap(List::stream)
                .distinct()
                .filter(node -> !stale.contains(node))
                .forEach(node -> stay(groupsOf(node)));
        Set<Group> ofOtherJobs = stayingGroups.stream()
                .filter(group -> !group.numbering().isIndex())
                .collect(Collectors.toSet());
        unlike.forEach((node, groups) -> {
            if (groups.stream().anyMatch(ofOtherJobs::contains)) {
                stay(groups);
            } else {
                stale.add(node);
            }
        });
    }

    /**
     * Returns those of the nodes that were in one group with selected nodes, given the holders of each such number.
     *
     * <p>Jobs that were numbered apart hold the same numbers by chance. That shows in holders that are linked to each
     * other and not to the selected members, where linked means at most two relationships away. Then only the holders
     * that are linked to the members count. A neighbour of several selected groups, such as a country, links no holder
     * to them. A group stays if most of it is outside the selection, since then it is the members who left.
     */
    private List<Node> departed(Map<Group, List<Node>> sharing, Selection selection) {
        Map<Group, Set<Node>> nearGroups = new HashMap<>();
        Map<Numbering, Map<Node, Integer>> groupCounts = new HashMap<>();
        for (Group group : sharing.keySet()) {
            Set<Node> nearMembers = new HashSet<>();
            selection.members(group).forEach(member -> nearMembers.addAll(near(member)));
            nearGroups.put(group, nearMembers);
            Map<Node, Integer> counts = groupCounts.computeIfAbsent(group.numbering(), absent -> new HashMap<>());
            nearMembers.forEach(node -> counts.merge(node, 1, Integer::sum));
        }
        List<Node> linked = new ArrayList<>();
        List<Node> unlinked = new ArrayList<>();
        boolean isByChance = false;
        for (Map.Entry<Group, List<Node>> entry : sharing.entrySet()) {
            List<Node> members = selection.members(entry.getKey());
            Set<Node> nearMembers = nearGroups.get(entry.getKey());
            Map<Node, Integer> counts = groupCounts.get(entry.getKey().numbering());
            Set<Node> linking = new HashSet<>(members);
            nearMembers.stream().filter(node -> counts.get(node) == 1).forEach(linking::add);
            Set<Node> visited = new HashSet<>();
            for (Node node : entry.getValue()) {
                Set<Node> near = near(node);
                boolean isLinked = near.stream().anyMatch(linking::contains);
                if (!isLinked) {
                    near.removeIf(nearMembers::contains);
                    isByChance |= near.stream().anyMatch(visited::contains);
                    visited.addAll(near);
                }
                if (entry.getValue().size() <= members.size()) {
                    (isLinked ? linked : unlinked).add(node);
                }
            }
        }
        if (!isByChance) {
            linked.addAll(unlinked);
        }
        return linked;
    }

    /** Returns the node and its neighbours by any stored relationship. */
    private Set<Node> near(Node node) {
        guard.check();
        Set<Node> near = new HashSet<>(Set.of(node));
        try (ResourceIterable<Relationship> all = node.getRelationships()) {
            all.forEach(relationship -> near.add(relationship.getOtherNode(node)));
        }
        return near;
    }

    private boolean isHolder(Node node) {
        return properties.stream().anyMatch(node::hasProperty);
    }

    private List<Group> groupsOf(Node node) {
        return numberings.stream()
                .map(numbering -> new Group(numbering, numbering.numberOf(node)))
                .filter(group -> group.number() >= 0)
                .toList();
    }

    private void stayIfHolder(Node node) {
        if (isHolder(node)) {
            stay(groupsOf(node));
        }
    }

    private void stay(List<Group> groups) {
        stayingGroups.addAll(groups);
        stayingCount++;
    }

    private Set<Long> numbersStaying(Numbering numbering) {
        Set<Long> numbers = new HashSet<>(claims.removedNumbers(numbering.property()));
        stayingGroups.stream().filter(group -> group.numbering() == numbering).map(Group::number).forEach(numbers::add);
        return numbers;
    }

    /** What the selected nodes hold before the write. Each part is read only when a holder calls for it. */
    private final class Selection {
        private Set<String> labels;
        private Map<Group, List<Node>> members;

        boolean hasLabelOf(Node node) {
            if (labels == null) {
                labels = new HashSet<>();
                outside.selected().forEach(each -> labels.addAll(labelsOf(each)));
            }
            return labelsOf(node).stream().anyMatch(labels::contains);
        }

        List<Node> members(Group group) {
            if (members == null) {
                members = new HashMap<>();
                for (Node node : outside.selected()) {
                    guard.check();
                    groupsOf(node).forEach(own -> members.computeIfAbsent(own, absent -> new ArrayList<>()).add(node));
                }
            }
            return group.numbering().isIndex() ? List.of() : members.getOrDefault(group, List.of());
        }

        /** Returns the node's labels, or the empty text if it has none. */
        private static List<String> labelsOf(Node node) {
            List<String> names = new ArrayList<>();
            for (Label label : node.getLabels()) {
                names.add(label.name());
            }
            return names.isEmpty() ? List.of("") : names;
        }
    }
}
