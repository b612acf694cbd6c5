<?xml version="1.0"?>
<!-- ../replan_5hz.xml for Humble, which has BehaviorTree.CPP 3 and no error codes. -->
<root main_tree_to_execute="AvoidRadiation">
  <BehaviorTree ID="AvoidRadiation">
    <RecoveryNode number_of_retries="6">
      <PipelineSequence>
        <PlannerSelector selected_planner="{planner}" default_planner="GridBased"/>
        <ControllerSelector selected_controller="{controller}" default_controller="FollowPath"/>
        <RateController hz="5.0">
          <RetryUntilSuccessful num_attempts="5">
            <ComputePathToPose goal="{goal}" path="{path}" planner_id="{planner}"/>
          </RetryUntilSuccessful>
        </RateController>
        <FollowPath path="{path}" controller_id="{controller}"/>
      </PipelineSequence>
      <ReactiveFallback>
        <GoalUpdated/>
        <RoundRobin>
          <Sequence>
            <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
            <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
          </Sequence>
          <BackUp backup_dist="0.3" backup_speed="0.15"/>
          <Wait wait_duration="1"/>
        </RoundRobin>
      </ReactiveFallback>
    </RecoveryNode>
  </BehaviorTree>
</root>
