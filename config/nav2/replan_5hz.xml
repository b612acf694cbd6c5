<?xml version="1.0"?>
<!-- Navigates to a pose, planning anew 0.2 s after each plan so that a reading is acted on at
     once. A robot that is stuck may be stuck in a hot place, so it backs away before it waits,
     waits only briefly, and does not spin. -->
<root BTCPP_format="4" main_tree_to_execute="AvoidRadiation">
  <BehaviorTree ID="AvoidRadiation">
    <RecoveryNode number_of_retries="6">
      <PipelineSequence>
        <PlannerSelector selected_planner="{planner}" default_planner="GridBased"/>
        <ControllerSelector selected_controller="{controller}" default_controller="FollowPath"/>
        <RateController hz="5.0">
          <!-- NavFn fails now and then among high costs. The robot keeps its last path meanwhile. -->
          <RetryUntilSuccessful num_attempts="5">
            <ComputePathToPose goal="{goal}" path="{path}" planner_id="{planner}"
                               error_code_id="{compute_path_error_code}"/>
          </RetryUntilSuccessful>
        </RateController>
        <FollowPath path="{path}" controller_id="{controller}"
                    error_code_id="{follow_path_error_code}"/>
      </PipelineSequence>
      <ReactiveFallback>
        <GoalUpdated/>
        <RoundRobin>
          <!-- The mask is latched, so clearing a costmap loses no radiation. -->
          <Sequence>
            <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
            <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
          </Sequence>
          <BackUp backup_dist="0.3" backup_speed="0.15"/>
          <Wait wait_duration="1.0"/>
        </RoundRobin>
      </ReactiveFallback>
    </RecoveryNode>
  </BehaviorTree>
</root>
